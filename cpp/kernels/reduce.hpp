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

  LINCLASS_INLINE void add(Vec<T> largest, Vec<T> total, Ints<T> places) {
    place = largest > value ? places : place;
    value = larger(largest, value);
    sum += total;
  }
};

template <class V>
LINCLASS_INLINE unsigned maybe_nan(V sums) {
  return not_less(-absolute(sums), splat(LaneOf<V>{1}));
}

/// Each `write_argmax` takes a vector of rows, and returns those that may hold NaN.
template <class T>
LINCLASS_INLINE unsigned write_argmax(const LaneStrip<T>& strip, Index* labels) {
  Maximum<T> found;
  strip.for_each([&](Vec<T> scores, Index at) LINCLASS_INLINE_LAMBDA {
    found.add(scores, scores, strip.class_numbers(at));
  });
  IntFor<T> places[kLanes<T>];
  store(places, found.place);
  if (strip.row + kLanes<T> <= strip.rows_end) {
    // GCC widens these as vectors only if they stay a loop.
    _Pragma("GCC unroll 1") for (Index i = 0; i < kLanes<T>; ++i) labels[i] = places[i];
  } else {
    std::copy_n(places, strip.rows_end - strip.row, labels);
  }
  return maybe_nan(found.sum);
}

/// Among the first `grouped` scores, a place stands for a group of vectors.
template <class T>
LINCLASS_INLINE Maximum<T> maximum_by_lanes(const T* row, Index classes, Index grouped) {
  using V = Vec<T>;
  constexpr IntFor<T> kSpan = kLeaderGroup * kLanes<T>;
  Maximum<T> found;
  Ints<T> places = found.place = lane_numbers<T>();
  for (Index at = 0; at < grouped; at += kSpan, places += kSpan) {
    V v[kLeaderGroup];
    LINCLASS_UNROLL
    for (Index i = 0; i < kLeaderGroup; ++i) {
      if (i * kVectorBytes % kCacheLine == 0) prefetch(row + at + i * kLanes<T>, kPrefetchLead / 2);
      v[i] = held(load(row + at + i * kLanes<T>));
    }
    found.add(larger(larger(v[0], v[1]), larger(v[2], v[3])), (v[0] + v[1]) + (v[2] + v[3]),
              places);
  }
  const auto add = [&](V scores, Ints<T> numbers)
                       LINCLASS_INLINE_LAMBDA { found.add(scores, scores, numbers); };
  if (classes < kLanes<T>) {
    add(places < static_cast<IntFor<T>>(classes) ? load_first(row, classes) : splat(-kInfinity<T>),
        places);
    return found;
  }
  const Index last = classes - kLanes<T>;
  for (Index at = grouped; at < last; at += kLanes<T>, places += kLanes<T>) {
    prefetch(row + at, kPrefetchLead / 2);
    add(held(load(row + at)), places);
  }
  add(held(load(row + last)), lane_numbers<T>() + static_cast<IntFor<T>>(last));
  return found;
}

/// For at most a vector of rows, with lanes along each. They are reduced together.
template <class T>
LINCLASS_INLINE unsigned write_argmax(Block<const T> rows, Index count, Index classes,
                                      Index* labels) {
  using V = Vec<T>;
  constexpr Index kSpan = kLeaderGroup * kLanes<T>;
  const Index grouped = classes < 2 * kSpan ? 0 : classes / kSpan * kSpan;
  V values[kLanes<T>];
  V places[kLanes<T>];
  V sums[kLanes<T>];
  for (Index i = 0; i < count; ++i) {
    const Maximum<T> found = maximum_by_lanes(rows[i], classes, grouped);
    values[i] = found.value;
    // The bits of places are in order as floats, which have a quicker minimum than 64-bit integers.
    places[i] = V(found.place);
    sums[i] = found.sum;
  }
  T tops[kLanes<T>];
  store(tops, fold_some(values, count, Larger{}));
  for (Index i = 0; i < count; ++i)
    places[i] = values[i] == tops[i] ? places[i] : splat(kInfinity<T>);
  const auto best = Ints<T>(fold_some(places, count, Smaller{}));
  for (Index i = 0; i < count; ++i) {
    labels[i] = best[i];
    if (labels[i] >= grouped) continue;
    const Index first = labels[i] & -kSpan;
    std::uint64_t hits = std::uint64_t{1} << (kSpan - 1);
    LINCLASS_UNROLL
    for (Index at = 0; at < kSpan; at += kLanes<T>)
      hits |= std::uint64_t{not_less(load(rows[i] + first + at), splat(tops[i]))} << at;
    labels[i] = first + __builtin_ctzll(hits);
  }
  return maybe_nan(fold_some(sums, count, Add{}));
}

template <class T>
LINCLASS_NOINLINE bool has_nan(const T* values, Index count, Index stride) {
  for (Index i = 0; i < count; ++i) {
    if (std::isnan(values[i * stride])) return true;
  }
  return false;
}

template <class T>
LINCLASS_NOINLINE Status argmax_by_tiles(const Input& input, const ReducePlan& plan, Span all_rows,
                                         T* buffer, Index* out) {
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
    const auto for_each_strip_of_rows = [&](auto write) LINCLASS_INLINE_LAMBDA {
      for (Index at = 0; at < rows.count; at += kLanes<T>) {
        const LaneStrip<T> strip{never_written.from(0, at), features.count, at, rows.count};
        strip.for_rows_in(write(strip, out + first + at), [&](Index row) LINCLASS_INLINE_LAMBDA {
          if (has_nan(along_rows ? block.data + row : block[row], features.count,
                      along_rows ? block.stride : 1))
            bad_row = std::min(bad_row, row);
        });
      }
    };
    if (along_rows) {
      for_each_strip_of_rows([&](const LaneStrip<T>& strip, Index* labels)
                                 LINCLASS_INLINE_LAMBDA { return write_argmax(strip, labels); });
    } else {
      for_each_strip_of_rows([&](const LaneStrip<T>& strip, Index* labels) LINCLASS_INLINE_LAMBDA {
        const Span some = piece(strip.row, kLanes<T>, rows.count);
        return write_argmax(block.from(some.first), some.count, features.count, labels);
      });
    }
    if (bad_row < rows.count) return {Code::input_not_finite, first + bad_row};
  }
  return {};
}

template <class T>
Status argmax(const Input& input, const ReducePlan& plan, Span rows, T* buffer, Index* out) {
  // For one row, setting up the loops would take as long as the work.
  if (rows.count == 1) {
    const T* row = load_row(input, rows.first, {0, input.features}, buffer);
    if (write_argmax<T>({row, 0}, 1, input.features, out + rows.first) == 0) return {};
  }
  return argmax_by_tiles(input, plan, rows, buffer, out);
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
