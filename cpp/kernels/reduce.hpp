// argmax and sign, on values that the caller already has.
#pragma once

#include "kernels/load.hpp"
#include "kernels/tile.hpp"

namespace linclass {
namespace {

template <class T>
struct Maximum {
  Vec<T> value = Vec<T>{} - kInfinity<T>;
  Ints<T> place{};
  Vec<T> sum{};  ///< NaN if any value is, and also for infinities of both signs.

  LINCLASS_INLINE void add(Vec<T> largest, Vec<T> total, Index at) {
    place = largest > value ? splat(static_cast<IntFor<T>>(at)) : place;
    value = larger(largest, value);
    sum += total;
  }
  [[nodiscard]] LINCLASS_INLINE unsigned maybe_nan() const {
    return not_less(-absolute(sum), splat(T{1}));
  }
};

/// Both write the labels of a strip, and return the lanes that may have met NaN.
template <class T>
LINCLASS_INLINE unsigned write_argmax(const LaneStrip<T>& strip, Index* labels) {
  Maximum<T> found;
  strip.for_each([&](Vec<T> scores, Index at)
                     LINCLASS_INLINE_LAMBDA { found.add(scores, scores, at); });
  if (strip.row + kLanes<T> <= strip.rows_end) {
    using Widened = typename VectorOf<Index, kLanes<T> * sizeof(Index)>::type;
    const Widened widened = __builtin_convertvector(found.place, Widened);
    std::memcpy(labels, &widened, sizeof widened);
  } else {
    for (Index i = 0; i < strip.rows_end - strip.row; ++i) labels[i] = found.place[i];
  }
  return found.maybe_nan();
}

template <class T>
LINCLASS_INLINE unsigned write_argmax(const RowStrip<T>& strip, Index* label) {
  using V = Vec<T>;
  constexpr Index kSpan = kLeaderGroup * kLanes<T>;
  Maximum<T> found;
  const Index grouped = strip.classes < 2 * kSpan ? 0 : strip.classes / kSpan * kSpan;
  for (Index at = 0; at < grouped; at += kSpan) {
    V v[kLeaderGroup];
    LINCLASS_UNROLL
    for (Index i = 0; i < kLeaderGroup; ++i) {
      if (i * kVectorBytes % kCacheLine == 0)
        prefetch(strip.scores + at + i * kLanes<T>, kPrefetchLead / 2);
      v[i] = held(load(strip.scores + at + i * kLanes<T>));
    }
    found.add(larger(larger(v[0], v[1]), larger(v[2], v[3])), (v[0] + v[1]) + (v[2] + v[3]), at);
  }
  RowStrip<T>{strip.scores + grouped, strip.classes - grouped, 0}.for_each(
      [&](V scores, Index at) LINCLASS_INLINE_LAMBDA {
        prefetch(strip.scores + grouped + at, kPrefetchLead / 2);
        found.add(scores, scores, grouped + at);
      });
  const V top = across(found.value, Larger{});
  // The bits of places are in order as floats, which have a quicker minimum than 64-bit integers.
  const V places = found.value == top ? V(found.place + lane_numbers<T>()) : splat(kInfinity<T>);
  *label = Ints<T>(across(places, Smaller{}))[0];
  if (*label < grouped) {
    const Index first = *label & -kSpan;
    std::uint64_t hits = std::uint64_t{1} << (kSpan - 1);
    LINCLASS_UNROLL
    for (Index at = 0; at < kSpan; at += kLanes<T>)
      hits |= std::uint64_t{not_less(load(strip.scores + first + at), top)} << at;
    *label = first + __builtin_ctzll(hits);
  }
  return found.maybe_nan();
}

template <class T>
LINCLASS_NOINLINE bool has_nan(const T* values, Index count, Index stride) {
  for (Index i = 0; i < count; ++i) {
    if (std::isnan(values[i * stride])) return true;
  }
  return false;
}

template <class T>
Status argmax(const Input& input, const ReducePlan& plan, Span all_rows, T* buffer, Index* out) {
  const Span features{0, input.features};
  const bool along_rows = plan.lanes_along_rows;
  for (Index first = all_rows.first; first < all_rows.end(); first += plan.tile_rows) {
    const Span rows = piece(first, plan.tile_rows, all_rows.end());
    Prefetcher ahead =
        following_rows(input, rows, 1 + rows.count * features.count * kSizeOf<T> / kCacheLine);
    const Block<const T> block = along_rows ? load_columns(input, rows, features, buffer, ahead)
                                            : load_rows(input, rows, features, buffer);
    const Block<T> never_written{const_cast<T*>(block.data), block.stride};
    Index bad_row = rows.count;
    for_each_strip(never_written, along_rows, rows.count, features.count,
                   [&](const auto& strip) LINCLASS_INLINE_LAMBDA {
                     strip.for_rows_in(write_argmax(strip, out + first + strip.row),
                                       [&](Index row) LINCLASS_INLINE_LAMBDA {
                                         if (has_nan(along_rows ? block.data + row : block[row],
                                                     features.count, along_rows ? block.stride : 1))
                                           bad_row = std::min(bad_row, row);
                                       });
                   });
    if (bad_row < rows.count) return {Code::input_not_finite, first + bad_row};
  }
  return {};
}

/// Returns the position of the first NaN, or `count`.
template <class T>
LINCLASS_INLINE Index write_signs(const T* values, Index count, Index* __restrict out) {
  IntFor<T> unordered = 0;
  for (Index i = 0; i < count; ++i) {
    out[i] = values[i] < 0 ? -1 : 1;
    unordered |= std::isnan(values[i]) ? 1 : 0;
  }
  Index at = unordered != 0 ? 0 : count;
  while (at < count && !std::isnan(values[at])) ++at;
  return at;
}

template <class T>
Status sign(const Input& input, const ReducePlan& plan, Span all_rows, T* buffer, Index* out) {
  for (Index first = all_rows.first; first < all_rows.end(); first += plan.tile_rows) {
    const Span rows = piece(first, plan.tile_rows, all_rows.end());
    Index bad_row = rows.count;
    if (plan.lanes_along_rows) {
      // Short rows are turned into one long line, as the result has them.
      const Index width = input.features;
      const Block<const T> columns = columns_as_stored(input, rows, {0, width}, false, buffer);
      T* line = buffer + width * padded<T>(rows.count);
      if (width > 1) turn<T>(columns, width, rows.count, {line, width});
      bad_row =
          write_signs(width > 1 ? line : columns.data, rows.count * width, out + first * width) /
          width;
    }
    for (Index at = 0; at < input.features && !plan.lanes_along_rows; at += plan.block_features) {
      const Span features = piece(at, plan.block_features, input.features);
      const Block<const T> block = load_rows(input, rows, features, buffer);
      for (Index row = 0; row < bad_row; ++row) {
        Index* signs = out + (first + row) * input.features + at;
        if (write_signs(block[row], features.count, signs) < features.count) bad_row = row;
      }
    }
    if (bad_row < rows.count) return {Code::input_not_finite, first + bad_row};
  }
  return {};
}

}  // namespace
}  // namespace linclass
