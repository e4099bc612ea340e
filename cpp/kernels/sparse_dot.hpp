// One class on many short CSR rows. The end of a row is a branch that cannot be predicted, so the
// weights of several rows are picked in one loop, and then summed under masks.
#pragma once

#include "kernels/multiply.hpp"

namespace linclass {
namespace {

/// Elements that are read of every row, however short it is.
template <class T>
constexpr Index kAlwaysSummed = std::min(round_up(24, kLanes<T>), 6 * Index{kLanes<T>});

/// Consecutive rows with valid offsets.
struct SparseRows {
  static constexpr Index kMost = 64;
  Span stored{};
  Index count = 0;
  Index longest = 0;
  Index lengths[kMost];

  /// Takes as many of the first rows as hold at most `room` values together.
  SparseRows(const Input& input, Span rows, Index room) {
    const Index start = position_at(input.offsets, rows.first);
    if (start < 0 || start > input.stored) return;
    const Index limit = std::min(input.stored, start + room);
    const Index most = std::min(kMost, rows.count);
    Index end = start;
    for (; count < most; ++count) {
      const Index next = position_at(input.offsets, rows.first + count + 1);
      if (next < end || next > limit) break;
      lengths[count] = next - end;
      longest = std::max(longest, next - end);
      end = next;
    }
    stored = {start, end - start};
  }
};

/// Writes the weight of each stored value, then zeros. False if an index is out of range.
template <class Position, class T>
LINCLASS_INLINE bool pick_weights(const Input& input, Span stored, const T* weights, T* picked) {
  const auto features = static_cast<std::uint64_t>(input.features);
  const char* indices =
      static_cast<const char*>(input.indices.data) + stored.first * kSizeOf<Position>;
  LINCLASS_UNROLL
  for (Index i = 0; i < stored.count; ++i) {
    const Index feature = read<Position>(indices + i * kSizeOf<Position>, false);
    if (static_cast<std::uint64_t>(feature) >= features) return false;
    std::memcpy(picked + i, weights + feature, sizeof(T));  // Integer registers store faster.
  }
  LINCLASS_UNROLL
  for (Index at = 0; at < kAlwaysSummed<T>; at += kLanes<T>)
    store(picked + stored.count + at, held(Vec<T>{}));
  return true;
}

/// The terms of one row and their |value|, summed lane by lane.
template <class T>
LINCLASS_INLINE std::pair<Vec<T>, Vec<T>> sum_row(const T* values, const T* picked, Index length) {
  const Ints<T> end = splat(static_cast<IntFor<T>>(length));
  Ints<T> places = lane_numbers<T>();
  Vec<T> sum{};
  Vec<T> size{};
  const auto add = [&](Index at) LINCLASS_INLINE_LAMBDA {
    const auto own = Vec<T>(Ints<T>(load(values + at)) & (places < end));
    sum = multiply_add(own, load(picked + at), sum);
    size += absolute(own);
    places += kLanes<T>;
  };
  LINCLASS_UNROLL
  for (Index at = 0; at < kAlwaysSummed<T>; at += kLanes<T>) add(at);
  for (Index at = kAlwaysSummed<T>; at < length; at += kLanes<T>) add(at);
  return {sum, size};
}

/// Scores rows of a tile from `first` on. The buffer must be that of two rows or more. False if an
/// index is out of range.
template <class Position, class T>
LINCLASS_NOINLINE bool dot_sparse_rows(const Product<T>& product, const SparseRows& rows,
                                       Index first) {
  const Input& input = product.input;
  const Span stored = rows.stored;
  T* picked = product.buffer + product.plan.block_features + kAlwaysSummed<T>;
  if (!pick_weights<Position>(input, stored, product.operand.rows.data, picked)) return false;
  const T* values = product.buffer;
  if (is_array_of<T>(input.values) && stored.end() + kAlwaysSummed<T> <= input.stored) {
    values = static_cast<const T*>(input.values.data) + stored.first;
  } else {
    convert(advanced(input.values, stored.first), stored.count, product.buffer);
  }
  for (Index row = 0; row < rows.count; row += kLanes<T>) {
    const Index count = std::min<Index>(kLanes<T>, rows.count - row);
    Vec<T> sums[kLanes<T>];
    Vec<T> sizes[kLanes<T>];
    for (Index i = 0; i < count; ++i) {
      const Index length = rows.lengths[row + i];
      const auto [sum, size] = sum_row(values, picked, length);
      sums[i] = sum;
      sizes[i] = size;
      values += length;
      picked += length;
    }
    store(product.scores.data + first + row, fold_some(sums, count, Add{}) + *product.bias);
    store(product.sizes + first + row, fold_some(sizes, count, Add{}) + product.operand.size_floor);
  }
  return true;
}

}  // namespace
}  // namespace linclass
