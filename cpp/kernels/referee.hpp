// Settles the rows that a tile leaves in doubt: their best classes, in exact order.
#pragma once

#include "kernels/terms.hpp"

namespace linclass {
namespace {

template <class T>
class Referee {
 public:
  Referee(const Job<T>& job, const Tile<T>& tile, const Scratch<T>& scratch)
      : terms(job, tile, scratch.lines), model_(job.model), tile_(tile), scratch_(scratch) {}

  Terms<T> terms;
  Status status;
  /// The screen left too many classes, or an unsafe row. The tile's results are void.
  bool gave_up = false;

  /// False if the row cannot be settled; then `status` or `gave_up` says why.
  LINCLASS_INLINE bool open(Index row) {
    row_ = row;
    error_ = tile_.error_of(row);
    gave_up = gave_up || (tile_.screened && std::isnan(error_));
    if (gave_up) return false;
    if (terms.open(row)) return true;
    // Strips along the rows meet them class by class, so a lower row may come later.
    if (status.ok() || tile_.rows.first + row < status.where) {
      status = {Code::input_not_finite, tile_.rows.first + row};
    }
    return false;
  }

  /// The best class of the open row, or null after giving up. `leader` has the top upper bound.
  /// Scoring the leader first halves the screen's margin. If it `is_proved`, no rival is sought.
  LINCLASS_NOINLINE const Candidate* best(Index leader, bool is_proved = false) {
    Candidate* list = scratch_.candidates;
    count_ = 0;
    if (terms.is_safe()) {
      list[count_++] = from_tile(leader);
      if (tile_.screened) estimate_with_shift();
      if (!is_proved) collect(in_tile_units(list[0].lower), kInfinity<T>, leader);
    } else {
      collect_all();
    }
    return narrow(tile_.screened ? 1 : 0, 1) ? best_listed() : nullptr;
  }

  /// The best of the first `count` candidates, of which only the classes are set, in a safe row.
  const Candidate* best_of(Index count) {
    count_ = count;
    terms.estimate(scratch_.candidates, count);
    return best_listed();
  }

  /// The best k classes of the open row, in order, or null after giving up.
  LINCLASS_NOINLINE Candidate* top(Index k) {
    Candidate* list = scratch_.candidates;
    count_ = 0;
    Index estimated = 0;
    if (!terms.is_safe()) {
      collect_all();
    } else {
      const T first_floor = floor_under_top(k);
      collect(first_floor, kInfinity<T>, kNoClass);
      if (tile_.screened) {
        if (!afford(count_, k)) return nullptr;
        estimate_with_shift();
        estimated = count_;
      }
      sort_best(k, [](const Candidate& a, const Candidate& b) { return a.lower > b.lower; });
      collect(in_tile_units(list[k - 1].lower), first_floor, kNoClass);
    }
    if (!narrow(estimated, k)) return nullptr;
    sort_best(k, [this](const Candidate& a, const Candidate& b) { return beats(a, b); });
    return list;
  }

  /// The open row's scores side by side.
  [[nodiscard]] RowStrip<T> strip() const {
    if (!tile_.lanes_along_rows) return {tile_.scores[row_], tile_.classes, row_};
    T* copy = scratch_.lines + (kRefineClasses + 1) * kRefineChunk;
    for (Index c = 0; c < tile_.classes; ++c) copy[c] = tile_.scores[c][row_];
    return {copy, tile_.classes, row_};
  }

  [[nodiscard]] LINCLASS_INLINE Vec<T> upper_bounds(Vec<T> scores, Index at) const {
    return multiply_add(splat(error_), load(tile_.class_error + at), scores);
  }

  /// A lower bound on a score, as one on what the tile holds for it.
  [[nodiscard]] T in_tile_units(double lower) const {
    const double shifted = lower - shift_;
    return static_cast<T>(shifted - 4 * kUnitRoundoff<T> * std::abs(shifted));
  }

  /// Counts second scorings against what the screen saves. False once they cost more.
  bool afford(Index count, Index unavoidable) {
    spent_ += count;
    gave_up = gave_up ||
              (tile_.screened && spent_ > (row_ + 4) * ((tile_.classes - 12) / 6 + unavoidable));
    return !gave_up;
  }

 private:
  [[nodiscard]] Candidate from_tile(Index c) const {
    const double score = tile_.score(row_, c);
    // The second term keeps the interval of a masked class open (bounds.hpp).
    const double error = double{error_} * tile_.class_error[c] +
                         0x1p-50 * std::min(std::abs(score), std::numeric_limits<double>::max());
    return {score - error, score + error, score, c};
  }

  /// Scores the list again, and with it any centre that the screen left out of every score.
  void estimate_with_shift() {
    Candidate* list = scratch_.candidates;
    if (!model_.screen.has_centre) return terms.estimate(list, count_);
    list[count_].index = tile_.classes;
    terms.estimate(list, count_ + 1);
    shift_ = list[count_].upper;
  }

  /// A level that at least k upper bounds reach, and few more: the k-th of their maxima by lane.
  T floor_under_top(Index k) {
    const Index lanes = round_up(2 * k, kLanes<T>);
    if (tile_.lanes_along_rows || lanes >= tile_.classes) return -kInfinity<T>;
    T* maxima = scratch_.class_value;
    const RowStrip<T> row = strip();
    const Vec<T> error = splat(error_);
    const T* class_error = tile_.class_error;
    const Index whole = row.classes & -kLanes<T>;  // Leaving out a few only lowers the level.
    for (Index slot = 0; slot < lanes; slot += kLanes<T>) {
      Vec<T> highest = splat(-kInfinity<T>);
      for (Index at = slot; at < whole; at += lanes)
        highest =
            larger(multiply_add(error, load(class_error + at), load(row.scores + at)), highest);
      store(maxima + slot, highest);
    }
    if (lanes > 32) {
      std::nth_element(maxima, maxima + k - 1, maxima + lanes, std::greater<T>());
      return maxima[k - 1];
    }
    // Counting has no branch to mispredict.
    Vec<T> level = splat(-kInfinity<T>);
    for (Index at = 0; at < lanes; at += kLanes<T>) {
      const Vec<T> values = load(maxima + at);
      Ints<T> reaching{};
      for (Index i = 0; i < lanes; ++i) reaching -= values <= maxima[i];
      level = reaching >= static_cast<IntFor<T>>(k) ? larger(values, level) : level;
    }
    return across(level, Larger{})[0];
  }

  /// Adds the classes whose upper bound lies in [floor, ceiling).
  LINCLASS_INLINE void collect(T floor, T ceiling, Index except) {
    Candidate* list = scratch_.candidates;
    if (tile_.lanes_along_rows) {
      for (Index c = 0; c < tile_.classes; ++c) {
        list[count_] = from_tile(c);
        count_ += c != except && list[count_].upper >= floor && list[count_].upper < ceiling;
      }
      return;
    }
    if (floor >= ceiling) return;
    const Vec<T> error = splat(error_);
    const T* class_error = tile_.class_error;
    Index count = count_;
    strip().for_each_passing(
        [&](Vec<T> scores, Index at) LINCLASS_INLINE_LAMBDA {
          const Vec<T> upper = multiply_add(error, load(class_error + at), scores);
          return not_less(upper, splat(floor)) & ~not_less(upper, splat(ceiling));
        },
        [&](Index c) LINCLASS_INLINE_LAMBDA {
          list[count] = from_tile(c);
          count += c != except ? 1 : 0;
        });
    count_ = count;
  }

  void collect_all() {
    for (Index c = 0; c < tile_.classes; ++c) {
      const double upper = terms.is_dead(c) ? -kInfinity<double> : kInfinity<double>;
      const double lower = terms.is_dead(c) ? upper : std::numeric_limits<double>::lowest();
      scratch_.candidates[count_++] = {lower, upper, 0, c};
    }
  }

  /// Tightens the intervals from `first` on, where that is cheaper than exact comparisons.
  LINCLASS_INLINE bool narrow(Index first, Index k) {
    Candidate* list = scratch_.candidates;
    const bool crowded = count_ > 2 * k;
    if (crowded && count_ > 8 && terms.largest_value() == 0) {
      // An empty document ties every class with the same bias.
      for (Index i = 0; i < count_; ++i)
        list[i].lower = list[i].upper = list[i].score = model_.bias[list[i].index];
    } else if (tile_.screened || (crowded && std::is_same_v<T, float>)) {
      if (!afford(count_ - first, k)) return false;
      terms.estimate(list + first, count_ - first);
    }
    return true;
  }

  LINCLASS_INLINE const Candidate* best_listed() {
    const Candidate* list = scratch_.candidates;
    const Candidate* winner = list;
    for (Index i = 1; i < count_; ++i) {
      if (beats(list[i], *winner)) winner = list + i;
    }
    return winner;
  }

  template <class Before>
  void sort_best(Index k, Before before) {
    Candidate* list = scratch_.candidates;
    if (k > 16) return std::partial_sort(list, list + k, list + count_, before);
    // Most candidates are turned away by one comparison with the k-th.
    for (Index i = 1; i < count_; ++i) {
      const Candidate next = list[i];
      Index place = std::min(i, k);
      if (!before(next, list[place - 1])) continue;
      list[i] = list[--place];
      for (; place > 0 && before(next, list[place - 1]); --place) list[place] = list[place - 1];
      list[place] = next;
    }
  }

  LINCLASS_INLINE bool beats(const Candidate& a, const Candidate& b) {
    if (a.lower > b.upper) return true;
    if (b.lower > a.upper) return false;
    if (terms.is_dead(a.index) != terms.is_dead(b.index)) return terms.is_dead(b.index);
    const bool both_exact = a.lower == a.upper && b.lower == b.upper;
    const double gap = both_exact ? 0 : terms.difference(a.index, b.index).significand;
    if (gap != 0) return gap > 0;
    return model_.ties_high ? a.index > b.index : a.index < b.index;
  }

  const Packed<T>& model_;
  const Tile<T>& tile_;
  const Scratch<T>& scratch_;
  Index row_ = 0;
  T error_ = 0;
  double shift_ = 0;
  Index count_ = 0;
  Index spent_ = 0;
};

}  // namespace
}  // namespace linclass
