// A tile of approximate scores with their error bounds, and the two ways to walk over one.
#pragma once

#include "simd/lanes.hpp"

namespace linclass {
namespace {

/// |score - exact score| <= error_factor * row_error[r] * class_error[c], and
/// sum |x_d w_cd| <= row_size[r] * class_size[c], for every row whose size is below size_limit.
/// Other rows are unsafe: they may have overflowed, or may not be finite.
template <class T>
struct Tile {
  Block<T> scores;
  bool lanes_along_rows;
  Span rows;
  Index classes;
  T error_factor;
  T size_limit;
  const T* row_error;
  const T* class_error;
  const T* row_size;
  const T* class_size;
  bool screened;          ///< Scores lack a term that is the same for all classes of a row.
  Block<const T> loaded;  ///< The whole rows of the input, if they are at hand.

  /// Of one class whose scores need no bounds any more.
  static Tile settled(Block<T> scores, Span rows) {
    return {scores, true, rows, 1, 0, 0, nullptr, nullptr, nullptr, nullptr, false, {}};
  }

  [[nodiscard]] T& score(Index row, Index label) const {
    return lanes_along_rows ? scores[label][row] : scores[row][label];
  }

  /// NaN for an unsafe row, so that no comparison with it proves anything.
  [[nodiscard]] T error_of(Index row) const {
    return row_size[row] < size_limit ? error_factor * row_error[row] : kNaN<T>;
  }
};

// A strip is what one vector covers, through all the classes. Finishing steps are written once
// for both kinds. Values "of a row" are vectors either way.

/// One row, with lanes along its classes.
template <class T>
struct RowStrip {
  using V = Vec<T>;
  static constexpr bool kOneRow = true;

  T* scores;
  Index classes;
  Index row;

  /// Calls visit(scores, first class). Lanes past the last class hold -infinity.
  template <class Visit>
  LINCLASS_INLINE void for_each(Visit visit) const {
    Index at = 0;
    for (; at + kLanes<T> <= classes; at += kLanes<T>) visit(load(scores + at), at);
    if (at == classes) return;
    const auto rest = static_cast<IntFor<T>>(classes - at);
    visit(lane_numbers<T>() < rest ? load_first(scores + at, rest) : splat(-kInfinity<T>), at);
  }
  LINCLASS_INLINE void put(Index at, V value) const { store(scores + at, value); }
  LINCLASS_INLINE T& score(Index /*tile_row*/, Index label) const { return scores[label]; }

  /// Calls visit(class), in order, where test(scores, first class) sets the bit of its lane. All
  /// are tested first, so that no branch depends on where the few that pass are.
  template <class Test, class Visit>
  LINCLASS_INLINE void for_each_passing(Test test, Visit visit) const {
    constexpr Index kBits = 64;
    for (Index first = 0; first < classes; first += kBits * kBits) {
      std::uint64_t passed[kBits];
      std::uint64_t groups = 0;
      const Index end = std::min(classes, first + kBits * kBits);
      for (Index at = first, group = 0; at < end; at += kBits, ++group) {
        std::uint64_t bits = 0;
        const auto mark = [&](V values, Index lane) LINCLASS_INLINE_LAMBDA {
          bits |= std::uint64_t{test(values, at + lane)} << lane;
        };
        if (at + kBits <= end) {
          LINCLASS_UNROLL
          for (Index lane = 0; lane < kBits; lane += kLanes<T>)
            mark(load(scores + at + lane), lane);
        } else {
          RowStrip{scores + at, end - at, row}.for_each(mark);
          bits &= (std::uint64_t{1} << (end - at)) - 1;
        }
        passed[group] = bits;
        groups |= std::uint64_t{bits != 0} << group;
      }
      while (groups != 0) {
        const Index group = __builtin_ctzll(groups);
        const std::uint64_t bits = passed[group];
        visit(first + group * kBits + __builtin_ctzll(bits));
        passed[group] = bits & (bits - 1);
        groups &= groups - std::uint64_t{passed[group] == 0};
      }
    }
  }

  LINCLASS_INLINE V of_class(const T* values, Index at) const { return load(values + at); }
  LINCLASS_INLINE Ints<T> class_numbers(Index at) const {
    return lane_numbers<T>() + static_cast<IntFor<T>>(at);
  }
  /// A mask of the lanes that hold a class.
  LINCLASS_INLINE Ints<T> existing(Index at) const {
    return at + kLanes<T> <= classes ? ~Ints<T>{}
                                     : class_numbers(at) < static_cast<IntFor<T>>(classes);
  }
  LINCLASS_INLINE V error(const Tile<T>& tile) const { return splat(tile.error_of(row)); }

  /// Completes a reduction over the classes.
  template <class Any, class Combine>
  LINCLASS_INLINE Any finish(Any partial, Combine combine) const {
    return across(partial, combine);
  }
  template <class E>
  LINCLASS_INLINE void set_of_row(E* values, Vec<E> value) const {
    values[row] = value[0];
  }

  /// Calls visit(row) or visit(row, class) for the lanes in `bits` that exist.
  template <class Visit>
  LINCLASS_INLINE void for_rows_in(unsigned bits, Visit visit) const {
    if (bits != 0) visit(row);
  }
  template <class Visit>
  LINCLASS_INLINE void for_scores_in(unsigned bits, Index at, Visit visit) const {
    for (; bits != 0 && at + lowest_lane(bits) < classes; bits &= bits - 1) {
      visit(row, at + lowest_lane(bits));
    }
  }
};

/// As many rows as there are lanes, one class at a time.
template <class T>
struct LaneStrip {
  using V = Vec<T>;
  static constexpr bool kOneRow = false;

  Block<T> scores;
  Index classes;
  Index row;  ///< The first.
  Index rows_end;

  template <class Visit>
  LINCLASS_INLINE void for_each(Visit visit) const {
    for (Index at = 0; at < classes; ++at) visit(load(scores[at]), at);
  }
  LINCLASS_INLINE void put(Index at, V value) const { store(scores[at], value); }
  LINCLASS_INLINE T& score(Index tile_row, Index label) const {
    return scores[label][tile_row - row];
  }

  LINCLASS_INLINE V of_class(const T* values, Index at) const { return splat(values[at]); }
  LINCLASS_INLINE Ints<T> class_numbers(Index at) const {
    return splat(static_cast<IntFor<T>>(at));
  }
  LINCLASS_INLINE Ints<T> existing(Index /*at*/) const { return ~Ints<T>{}; }
  LINCLASS_INLINE V error(const Tile<T>& tile) const {
    return load(tile.row_size + row) < tile.size_limit
               ? tile.error_factor * load(tile.row_error + row)
               : splat(kNaN<T>);
  }

  template <class Any, class Combine>
  LINCLASS_INLINE Any finish(Any partial, Combine /*combine*/) const {
    return partial;
  }
  template <class E>
  LINCLASS_INLINE void set_of_row(E* values, Vec<E> value) const {
    store(values + row, value);
  }

  template <class Visit>
  LINCLASS_INLINE void for_rows_in(unsigned bits, Visit visit) const {
    for (; bits != 0 && row + lowest_lane(bits) < rows_end; bits &= bits - 1) {
      visit(row + lowest_lane(bits));
    }
  }
  template <class Visit>
  LINCLASS_INLINE void for_scores_in(unsigned bits, Index at, Visit visit) const {
    for_rows_in(bits, [&](Index doubtful) LINCLASS_INLINE_LAMBDA { visit(doubtful, at); });
  }
};

template <class T, class Visit>
LINCLASS_INLINE void for_each_strip(Block<T> scores, bool lanes_along_rows, Index rows,
                                    Index classes, Visit visit) {
  if (lanes_along_rows) {
    for (Index row = 0; row < rows; row += kLanes<T>) {
      visit(LaneStrip<T>{scores.from(0, row), classes, row, rows});
    }
  } else {
    for (Index row = 0; row < rows; ++row) visit(RowStrip<T>{scores[row], classes, row});
  }
}

template <class T, class Visit>
LINCLASS_INLINE void for_each_strip(const Tile<T>& tile, Visit visit) {
  for_each_strip(tile.scores, tile.lanes_along_rows, tile.rows.count, tile.classes, visit);
}

/// The class of each row with the highest upper bound.
template <class T>
struct Leader {
  Vec<T> upper;
  Ints<T> label;
  unsigned doubtful;  ///< Lanes where another upper bound reaches this class's lower bound.
};

constexpr Index kLeaderGroup = 4;

template <class T>
LINCLASS_INLINE Leader<T> find_leader_by_groups(const RowStrip<T>& strip, const T* class_error,
                                                Vec<T> error);

/// With kBelow, only upper bounds below `ceiling` take part.
template <bool kBelow = false, class Strip, class T>
LINCLASS_INLINE Leader<T> find_leader(const Strip& strip, const T* class_error, Vec<T> error,
                                      Vec<T> ceiling = Vec<T>()) {
  using V = Vec<T>;
  const V lowest = splat(-kInfinity<T>);
  V best = lowest;
  V second = lowest;
  V best_error{};
  Ints<T> place{};
  if constexpr (Strip::kOneRow && !kBelow) {
    if (strip.classes >= 3 * kLeaderGroup * kLanes<T>)
      return find_leader_by_groups(strip, class_error, error);
  }
  strip.for_each([&](V scores, Index at) LINCLASS_INLINE_LAMBDA {
    const V scale = strip.of_class(class_error, at);
    V upper = multiply_add(error, scale, scores);
    if constexpr (kBelow) upper = upper < ceiling ? upper : lowest;
    place = upper > best ? splat(static_cast<IntFor<T>>(at)) : place;
    if constexpr (!Strip::kOneRow) best_error = upper > best ? scale : best_error;
    second = larger(smaller(upper, best), second);
    best = larger(upper, best);
  });
  if constexpr (Strip::kOneRow) {
    const V top = across(best, Larger{});
    const int lane = lowest_lane(not_less(best, top));
    const IntFor<T> label = place[lane] + lane;
    const V lower = multiply_add(error, splat(-2 * class_error[label]), top);
    return {top, splat(label), not_less(second, lower) | (not_less(best, lower) & ~(1U << lane))};
  } else {
    return {best, place, not_less(second, multiply_add(error, -2 * best_error, best))};
  }
}

/// For a long row: ranks only the maxima of each group of vectors, then looks into the best group.
template <class T>
LINCLASS_INLINE Leader<T> find_leader_by_groups(const RowStrip<T>& strip, const T* class_error,
                                                Vec<T> error) {
  using V = Vec<T>;
  constexpr Index kSpan = kLeaderGroup * kLanes<T>;
  V best = splat(-kInfinity<T>);
  V second = best;
  Ints<T> place{};
  const auto upper_at = [&](Index at) LINCLASS_INLINE_LAMBDA {
    return multiply_add(error, load(class_error + at), load(strip.scores + at));
  };
  const auto rank = [&](V upper, Index at) LINCLASS_INLINE_LAMBDA {
    place = upper > best ? splat(static_cast<IntFor<T>>(at)) : place;
    second = larger(smaller(upper, best), second);
    best = larger(upper, best);
  };
  const Index grouped = strip.classes / kSpan * kSpan;
  for (Index at = 0; at < grouped; at += kSpan) {
    rank(larger(larger(upper_at(at), upper_at(at + kLanes<T>)),
                larger(upper_at(at + 2 * kLanes<T>), upper_at(at + 3 * kLanes<T>))),
         at);
  }
  RowStrip<T>{strip.scores + grouped, strip.classes - grouped, 0}.for_each(
      [&](V scores, Index at) LINCLASS_INLINE_LAMBDA {
        rank(multiply_add(error, load(class_error + grouped + at), scores), grouped + at);
      });

  const V top = across(best, Larger{});
  const int lane = lowest_lane(not_less(best, top));
  const Index first = place[lane];
  Index label = first + lane;
  V rival = splat(-kInfinity<T>);
  if (first < grouped) {
    V leading = rival;
    LINCLASS_UNROLL
    for (Index at = first; at < first + kSpan; at += kLanes<T>) {
      const V upper = upper_at(at);
      label = (not_less(upper, top) >> lane & 1U) != 0 ? at + lane : label;
      rival = larger(smaller(upper, leading), rival);
      leading = larger(upper, leading);
    }
  }
  const V lower = multiply_add(error, splat(-2 * class_error[label]), top);
  return {top, splat(static_cast<IntFor<T>>(label)),
          not_less(larger(rival, second), lower) | (not_less(best, lower) & ~(1U << lane))};
}

}  // namespace
}  // namespace linclass
