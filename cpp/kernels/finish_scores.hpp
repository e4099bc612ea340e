// Finishing steps that keep every score: scores and distances, with exact signs.
#pragma once

#include "kernels/referee.hpp"
#include "kernels/store.hpp"

namespace linclass {
namespace {

/// Calls mend(row), with the row open, for each unsafe row that is finite.
template <class T, class Mend>
LINCLASS_INLINE void for_unsafe_rows(const Tile<T>& tile, Referee<T>& referee, Mend mend) {
  for (Index first = 0; first < tile.rows.count; first += kLanes<T>) {
    const LaneStrip<T> rows{tile.scores, 0, first, tile.rows.count};
    rows.for_rows_in(not_less(rows.error(tile), splat(kInfinity<T>)), [&](Index row) {
      if (referee.open(row)) mend(row);
    });
  }
}

/// Recomputes the open row's scores that overflowed, perhaps only on the way.
template <class T>
LINCLASS_NOINLINE void mend_row(const Tile<T>& tile, Index row, Referee<T>& referee) {
  for (Index c = 0; c < tile.classes; ++c) {
    T& score = tile.score(row, c);
    if (std::isfinite(score) && !referee.terms.has_overflowed_bias(c)) continue;
    score = referee.terms.excess(c, 0).template to<T>();
  }
}

template <class T>
void mend_overflow(const Tile<T>& tile, Referee<T>& referee) {
  for_unsafe_rows(tile, referee, [&](Index row) { mend_row(tile, row, referee); });
}

/// Leaves `value` as it is if the row is not finite.
template <class T>
LINCLASS_NOINLINE void settle_sign(T& value, Index row, Index c, const double* threshold,
                                   bool as_distance, Referee<T>& referee) {
  if (!referee.open(row)) return;
  Wide exact = referee.terms.signed_excess(c, threshold != nullptr ? threshold[c] : 0);
  if (as_distance) {
    const Wide norm = referee.terms.norm_of(c);
    exact = norm.significand == 0 ? Wide{kInfinity<double>, 0} : exact / norm;
  }
  value = exact.to<T>();
}

/// A bit for each lane in which a comparison failed. As a float, its other result is NaN.
template <class T>
LINCLASS_INLINE unsigned unset_lanes(Ints<T> mask) {
  return not_less(Vec<T>(mask), splat(T{1})) ^ kAllLanes<T>;
}

/// Whether a distance has neither underflowed nor overflowed.
template <class V>
LINCLASS_INLINE auto is_normal(V distance) {
  using T = LaneOf<V>;
  return (absolute(distance) > std::numeric_limits<T>::min()) & (absolute(distance) < kInfinity<T>);
}

/// The usual tile of one class, without a branch for each vector. Writes its values to `out`, if
/// given, and leaves the tile as it is. False if any is in doubt.
template <bool kDistance, class T>
LINCLASS_INLINE bool pass_clear_line(const Tile<T>& tile, T norm, T* out) {
  const Index rows = tile.rows.count;
  const T scale = tile.class_error[0];
  Ints<T> all_clear = ~Ints<T>{};
  for_each_vector<T>(rows, [&](Index at, auto /*fetch*/) LINCLASS_INLINE_LAMBDA {
    Vec<T> values = load(tile.scores.data + at);
    Ints<T> clear = (load(tile.row_size + at) < tile.size_limit) &
                    (tile.error_factor * load(tile.row_error + at) * scale < absolute(values));
    if constexpr (kDistance) {
      values /= norm;
      clear &= is_normal(values);
    }
    all_clear &= clear | ~RowStrip<T>{nullptr, rows, 0}.existing(at);
    if (out == nullptr) return;
    if (at + kLanes<T> <= rows) return store(out + at, values);
    store_first(out + at, values, rows - at);
  });
  return unset_lanes<T>(all_clear) == 0;
}

/// Turns scores into distances. Division would be the slowest step of a model with many classes.
template <class T>
struct OverNorm {
  const T* norm;
  const T* inverse;  ///< Null for one class.

  static OverNorm of(const T* norm, Index classes, T* buffer) {
    if (classes == 1) return {norm, nullptr};
    for (Index at = 0; at < classes; at += kLanes<T>) {
      const Vec<T> inverse = 1 / load(norm + at);
      store(buffer + at, inverse > std::numeric_limits<T>::min() ? inverse : splat(kNaN<T>));
    }
    return {norm, buffer};
  }

  template <class Strip>
  LINCLASS_INLINE Vec<T> operator()(const Strip& strip, Vec<T> scores, Index at) const {
    return strip.classes == 1 ? scores / *norm : scores * strip.of_class(inverse, at);
  }
};

/// Gives every value in the tile its exact sign; zero means exactly zero. With kDistance, values
/// are divided by the norm of their weights, and are infinite where that is zero. They go to the
/// request's values if `stores`, and otherwise stay in the tile.
template <bool kDistance, class T>
LINCLASS_NOINLINE void settle_signs(const Job<T>& job, const Tile<T>& shared,
                                    const Scratch<T>& scratch, const double* threshold, bool stores,
                                    Referee<T>& referee) {
  const Tile<T> tile = shared;  // A copy can stay in registers.
  if (tile.classes == 1 && tile.lanes_along_rows && (stores || !kDistance) &&
      pass_clear_line<kDistance>(
          tile, kDistance ? *job.model.norm : 1,
          stores ? values_from<T>(job.request, tile.rows.first, 1) : nullptr))
    return;
  using V = Vec<T>;
  const T* class_error = tile.class_error;
  const auto over_norm = kDistance
                             ? OverNorm<T>::of(job.model.norm, tile.classes, scratch.class_value)
                             : OverNorm<T>{};
  // Values in doubt become NaN and are settled afterwards, since a call would spill the registers.
  const auto settle = [&](const auto& strip, const auto& result,
                          [[maybe_unused]] bool moves) LINCLASS_INLINE_LAMBDA {
    const V error = strip.error(tile);
    const auto is_clear = [&](V scores, Index at) LINCLASS_INLINE_LAMBDA {
      return error * strip.of_class(class_error, at) < absolute(scores);
    };
    Ints<T> all_clear = ~Ints<T>{};
    strip.for_each([&](V scores, Index at) LINCLASS_INLINE_LAMBDA {
      Ints<T> clear = is_clear(scores, at);
      if constexpr (kDistance) {
        const V distance = over_norm(strip, scores, at);
        clear &= is_normal(distance);
        result.put(at, V(Ints<T>(distance) | ~clear));
      } else if (moves) {
        result.put(at, scores);
      }
      all_clear &= clear | ~strip.existing(at);
    });
    if (unset_lanes<T>(all_clear) == 0) return;
    result.for_each([&](V values, Index at) LINCLASS_INLINE_LAMBDA {
      const V marks = kDistance ? values : V(~is_clear(values, at));
      result.for_scores_in(
          not_less(marks, splat(kInfinity<T>)), at, [&](Index row, Index c) LINCLASS_INLINE_LAMBDA {
            settle_sign(result.score(row, c), row, c, threshold, kDistance, referee);
          });
    });
  };
  for_each_strip_into(tile, stores ? &job.request : nullptr, settle);
}

/// Replaces each value of the tile by change(value).
template <class T, class Change>
LINCLASS_INLINE void transform(const Tile<T>& tile, Change change) {
  for_each_strip(tile, [&](const auto& strip) LINCLASS_INLINE_LAMBDA {
    strip.for_each([&](Vec<T> values, Index at)
                       LINCLASS_INLINE_LAMBDA { strip.put(at, change(values)); });
  });
}

}  // namespace
}  // namespace linclass
