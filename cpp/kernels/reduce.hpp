// argmax and sign, on values that the caller already has.
#pragma once

#include "kernels/load.hpp"
#include "kernels/tile.hpp"

namespace linclass {
namespace {

template <class T>
Status argmax(const Input& input, const ReducePlan& plan, Span all_rows, T* buffer, Index* out) {
  using V = Vec<T>;
  const Span features{0, input.features};
  for (Index first = all_rows.first; first < all_rows.end(); first += plan.tile_rows) {
    const Span rows = piece(first, plan.tile_rows, all_rows.end());
    Prefetcher ahead =
        following_rows(input, rows, 1 + rows.count * features.count * kSizeOf<T> / kCacheLine);
    const Block<const T> block = plan.lanes_along_rows
                                     ? load_columns(input, rows, features, buffer, ahead)
                                     : load_rows(input, rows, features, buffer);
    const Block<T> never_written{const_cast<T*>(block.data), block.stride};
    Index bad_row = rows.count;
    for_each_strip(
        never_written, plan.lanes_along_rows, rows.count, features.count,
        [&](const auto& strip) LINCLASS_INLINE_LAMBDA {
          constexpr bool kOneRow = std::decay_t<decltype(strip)>::kOneRow;
          V best = splat(-kInfinity<T>);
          Ints<T> place{};
          Ints<T> largest_bits{};  // As integers, sizes are in order, with NaN above infinity.
          strip.for_each([&](V scores, Index at) LINCLASS_INLINE_LAMBDA {
            if constexpr (kOneRow) prefetch(strip.scores + at, 32 * kCacheLine);
            place = scores > best ? splat(static_cast<IntFor<T>>(at)) : place;
            best = larger(scores, best);
            largest_bits = Larger{}(Ints<T>(absolute(scores)), largest_bits);
          });
          strip.for_rows_in(not_less(-V(largest_bits), splat(T{1})),
                            [&](Index row)
                                LINCLASS_INLINE_LAMBDA { bad_row = std::min(bad_row, row); });
          Index* labels = out + first + strip.row;
          if constexpr (kOneRow) {
            const Ints<T> none = splat(std::numeric_limits<IntFor<T>>::max());
            *labels = across(best == across(best, Larger{}) ? place + lane_numbers<T>() : none,
                             Smaller{})[0];
          } else if (strip.row + kLanes<T> <= rows.count) {
            using Widened = typename VectorOf<Index, kLanes<T> * sizeof(Index)>::type;
            const Widened widened = __builtin_convertvector(place, Widened);
            std::memcpy(labels, &widened, sizeof widened);
          } else {
            for (Index i = 0; i < rows.count - strip.row; ++i) labels[i] = place[i];
          }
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
      bad_row = write_signs(load_line(advanced(column_of(input, 0), first), rows.count, buffer),
                            rows.count, out + first);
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
