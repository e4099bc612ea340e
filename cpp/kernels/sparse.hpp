// Step two for CSR rows: each stored value scales one row of a panel.
#pragma once

#include "kernels/sparse_dot.hpp"

namespace linclass {
namespace {

template <class T, class Position>
struct SparseRun {
  const T* values;
  const char* indices;
  Index count;
  Index features;

  /// Calls add(value, feature) in order and sums |value|. False if an index is out of range.
  template <class AddTerm>
  LINCLASS_INLINE bool for_each(T& size, AddTerm add) const {
    T sum = 0;
    for (Index i = 0; i < count; ++i) {
      const Index feature = read<Position>(indices + i * kSizeOf<Position>, false);
      if (static_cast<std::uint64_t>(feature) >= static_cast<std::uint64_t>(features)) return false;
      add(values[i], feature);
      sum += std::abs(values[i]);
    }
    size = sum;
    return true;
  }
};

/// Adds a run of stored values to one row of scores.
template <bool kOneClass, class T, class Position>
LINCLASS_INLINE bool add_sparse_run(const SparseRun<T, Position>& run, const Operand<T>& operand,
                                    const T* addend, T* scores, T& size) {
  bool valid = true;
  if constexpr (kOneClass) {
    T sum = 0;
    valid = run.for_each(size, [&](T value, Index feature) LINCLASS_INLINE_LAMBDA {
      sum += value * operand.rows.data[feature];
    });
    *scores = sum + *addend;
    return valid;
  }
  for (Index first = 0; first < operand.classes && valid; first += operand.panels.width) {
    const Block<const T> panel = operand.panels.starting_at(first);
    with_constant<kTileVectors>(
        divide_up(panel.stride, kLanes<T>), [&](auto vectors) LINCLASS_INLINE_LAMBDA {
          constexpr int kVectors = decltype(vectors)::value;
          Vec<T> sums[1][kVectors] = {};
          valid = run.for_each(size, [&](T value, Index feature) LINCLASS_INLINE_LAMBDA {
            LINCLASS_UNROLL
            for (int v = 0; v < kVectors; ++v) {
              sums[0][v] =
                  multiply_add(splat(value), load(panel[feature] + v * kLanes<T>), sums[0][v]);
            }
          });
          Sink<T>{{scores + first, 0}, {addend + first, 0}, false}(0, 0, sums);
        });
  }
  return valid;
}

template <class Position, bool kOneClass, class T>
LINCLASS_NOINLINE Index multiply_sparse_as(const Product<T>& product, Span rows, T& factor) {
  // Copies stay in registers, whatever is stored.
  const Input input = product.input;
  const Operand<T> operand = product.operand;
  const Index stride = kOneClass ? 1 : product.scores.stride;
  const Index longest = product.plan.block_features;
  const T* in_place =
      is_array_of<T>(input.values) ? static_cast<const T*>(input.values.data) : nullptr;
  T* sizes = product.sizes;
  Index longest_row = 0;
  Index row = 0;
  while (row < rows.count) {
    if (kOneClass && rows.count - row > 1) {
      const SparseRows several(product.input, {rows.first + row, rows.count - row}, longest);
      if (several.count > 1 && dot_sparse_rows<Position>(product, several, row)) {
        row += several.count;
        longest_row = std::max(longest_row, several.longest);
        continue;
      }
    }
    T* scores = product.scores.data + row * stride;
    const Span stored = stored_span(input, rows.first + row);
    bool valid = stored.count >= 0;
    T size = operand.size_floor;  // Every m_d is at most 1, so none need be looked up.
    const T* addend = product.bias;
    for (Index at = stored.first; valid; at += longest, addend = scores) {
      const Index count = std::min(longest, stored.end() - at);
      if (in_place == nullptr) convert(advanced(product.input.values, at), count, product.buffer);
      const SparseRun<T, Position> run{
          in_place != nullptr ? in_place + at : product.buffer,
          static_cast<const char*>(input.indices.data) + at * kSizeOf<Position>, count,
          input.features};
      T run_size = 0;
      valid = add_sparse_run<kOneClass>(run, operand, addend, scores, run_size);
      size += run_size;
      if (at + count == stored.end()) break;
    }
    if (!valid) break;
    sizes[row++] = size;
    longest_row = std::max(longest_row, stored.count);
  }
  factor = error_factor<T>(std::min(longest, longest_row) + longest_row / longest + 1);
  return row;
}

/// Returns how many rows precede the first invalid one, and the error factor of the longest.
template <class T>
Index multiply_sparse(const Product<T>& product, Span rows, T& factor) {
  const auto with_positions = [&](auto position) {
    using Position = decltype(position);
    return product.operand.classes == 1
               ? multiply_sparse_as<Position, true>(product, rows, factor)
               : multiply_sparse_as<Position, false>(product, rows, factor);
  };
  return product.input.indices.type == DType::int32 ? with_positions(std::int32_t{})
                                                    : with_positions(std::int64_t{});
}

}  // namespace
}  // namespace linclass
