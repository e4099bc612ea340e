// Labels from a tile of the byte screen. Each step runs over the whole tile and appends to a list
// without branching, since which rows and classes survive cannot be predicted.
#pragma once

#include "kernels/referee.hpp"

namespace linclass {
namespace {

template <class T>
class Shortlist {
 public:
  Shortlist(const Job<T>& job, const Tile<T>& tile, const Scratch<T>& scratch)
      : model_(job.model),
        tile_(tile),
        lists_(scratch.shortlist),
        labels_(scratch.chosen),
        peak_count_(model_.screen.peak_count),
        width_(model_.screen.panels.width),
        factor_(error_factor<T>(divide_up(model_.operand.features, kLanes<T>) + 4)),
        saves_little_(job.screen->format.saves_little(kSizeOf<T>)) {}

  /// Sets the label of each row, and calls doubt(row) where that is still not proved. False if the
  /// screen has left too many classes, or met an unsafe row.
  template <class Doubt>
  LINCLASS_INLINE bool choose(Doubt doubt) {
    const Index rows = find_leaders();
    if (rows <= 0) return rows == 0;
    score_leaders(rows);
    const Index rivals = list_rivals(find_rivals(find_panels(rows)));
    if (rivals < 0) return false;
    score_pairs(rivals);
    rank(rivals);
    for (Index i = 0; i < rows; ++i) {
      const Index row = lists_.doubtful[i];
      if (!(lists_.standings[row].lower > lists_.standings[row].second)) doubt(row);
    }
    return true;
  }

 private:
  using V = Vec<T>;

  [[nodiscard]] T* peaks_of(Index row) const { return lists_.peaks + row * peak_count_; }
  [[nodiscard]] Index panel_end(Index first) const {
    return std::min(first + width_, model_.screen.panels.stored_classes);
  }

  /// The highest two upper bounds among the peaks of each row, and the place of the highest.
  struct BestPeaks {
    Ints<T> place;
    V second;
  };

  [[nodiscard]] LINCLASS_INLINE BestPeaks find_best_peaks(Span rows) const {
    const T* peak_error = model_.screen.peak_error;
    V best[kLanes<T>];
    V second[kLanes<T>];
    Ints<T> place[kLanes<T>];
    Ints<T> chosen[kLanes<T>];
    for (Index i = 0; i < rows.count; ++i) {
      const T* peaks = peaks_of(rows.first + i);
      const V error = splat(tile_.row_error[rows.first + i]);
      V top = multiply_add(error, load(peak_error), load(peaks));
      V next = splat(-kInfinity<T>);
      Ints<T> here = lane_numbers<T>();
      Ints<T> where = here;
      for (Index at = kLanes<T>; at < peak_count_; at += kLanes<T>) {
        const V upper = multiply_add(error, load(peak_error + at), load(peaks + at));
        here += kLanes<T>;
        where = upper > top ? here : where;
        next = larger(smaller(upper, top), next);
        top = larger(upper, top);
      }
      best[i] = top;
      second[i] = next;
      place[i] = where;
    }
    const V top = fold_some(best, rows.count, Larger{});
    for (Index i = 0; i < rows.count; ++i) chosen[i] = best[i] == top[i] ? place[i] : Ints<T>{};
    const Ints<T> where = fold_some(chosen, rows.count, Larger{});
    for (Index i = 0; i < rows.count; ++i) second[i] = place[i] == where[i] ? second[i] : best[i];
    return {where, fold_some(second, rows.count, Larger{})};
  }

  /// Calls visit(class) for those behind a peak. In a narrow last panel, some come again.
  template <class Visit>
  LINCLASS_INLINE void for_classes_of(std::uint64_t peak, Visit visit) const {
    const Index first = static_cast<Index>(peak / kLanes<T>) * width_;
    const Index last = panel_end(first) - kLanes<T>;
    for (Index at = first; at < first + width_; at += kLanes<T>)
      visit(std::min(at, last) + static_cast<Index>(peak % kLanes<T>), at > last);
  }

  /// Labels the rows that their best peak settles, and lists the others with that peak as their
  /// label. Returns their number, or -1 for an unsafe row.
  [[nodiscard]] LINCLASS_NOINLINE Index find_leaders() const {
    const Shortlist self = *this;  // A copy can stay in registers.
    const T* peak_error = model_.screen.peak_error;
    const Tile<T> tile = tile_;
    Index count = 0;
    for (Index first = 0; first < tile.rows.count; first += kLanes<T>) {
      const Span rows = piece(first, kLanes<T>, tile.rows.count);
      const V errors = LaneStrip<T>{tile.scores, 0, first, 0}.error(tile);
      if ((not_less(errors, splat(kInfinity<T>)) & ((1U << rows.count) - 1)) != 0) return -1;
      const BestPeaks best = self.find_best_peaks(rows);
      for (Index i = 0, row = first; i < rows.count; ++i, ++row) {
        const Index peak = best.place[i];
        const T error = errors[i] * peak_error[peak];
        const T lower = self.peaks_of(row)[peak] - error;
        const T* scores = tile.scores[row];
        Index label = 0;
        Index reaching = 2 * Index{best.second[i] >= lower};
        self.for_classes_of(peak, [&](Index c, bool again) LINCLASS_INLINE_LAMBDA {
          const Index reaches = Index{!again} & Index{scores[c] + error >= lower};
          reaching += reaches;
          label |= c & -reaches;
        });
        const Index doubtful = reaching != 1 ? 1 : 0;
        self.labels_[row] = static_cast<IntFor<T>>(label ^ ((label ^ peak) & -doubtful));
        self.lists_.doubtful[count] = row;
        count += doubtful;
      }
    }
    return count;
  }

  /// The products of the first `count` pairs, from the original weights.
  LINCLASS_NOINLINE void score_pairs(Index count) const {
    constexpr int kCount = std::min(4, kLanes<T>);
    const Block<const T> rows = tile_.loaded;
    const Block<const T> weights = model_.operand.rows;
    const Index features = model_.operand.features;
    const RowAndClass* pairs = lists_.pairs;
    T* products = lists_.products;
    for (Index first = 0; first < count; first += kCount) {
      const T* x[kCount];
      const T* w[kCount];
      LINCLASS_UNROLL
      for (int i = 0; i < kCount; ++i) {
        const RowAndClass pair = pairs[std::min(first + i, count - 1)];
        x[i] = rows[pair.row];
        w[i] = weights[pair.label];
      }
      V sums[kCount] = {};
      for_each_vector<T>(features, [&](Index /*at*/, auto fetch) LINCLASS_INLINE_LAMBDA {
        LINCLASS_UNROLL
        for (int i = 0; i < kCount; ++i) sums[i] = multiply_add(fetch(x[i]), fetch(w[i]), sums[i]);
      });
      constexpr int kGroups = kLanes<T> / kCount;
      V groups[kGroups];
      std::fill_n(groups, kGroups, fold<kCount>(sums, Add{}));
      store(products + first, fold<kGroups, kCount>(groups, Add{}));
    }
  }

  [[nodiscard]] LINCLASS_INLINE T error_of(Index row, Index c) const {
    return factor_ * (tile_.row_size[row] * tile_.class_size[c] + model_.bias_size[c]) +
           std::numeric_limits<T>::min();
  }

  /// Scoring a leader first halves the screen's margin. Any centre that the screen left out of
  /// every score is scored with it.
  LINCLASS_NOINLINE void score_leaders(Index rows) const {
    const Index step = model_.screen.has_centre ? 2 : 1;
    for (Index i = 0; i < rows; ++i) {
      const auto row = static_cast<std::int32_t>(lists_.doubtful[i]);
      const T peak = peaks_of(row)[labels_[row]];
      Index leader = 0;
      for_classes_of(labels_[row], [&](Index c, bool /*again*/) LINCLASS_INLINE_LAMBDA {
        leader = std::max(leader, c & -Index{tile_.scores[row][c] >= peak});
      });
      labels_[row] = static_cast<IntFor<T>>(leader);
      lists_.pairs[i * step] = {row, static_cast<std::int32_t>(leader)};
      lists_.pairs[i * step + 1] = {row, static_cast<std::int32_t>(tile_.classes)};
    }
    score_pairs(rows * step);
    for (Index i = 0; i < rows; ++i) {
      const auto [row, c] = lists_.pairs[i * step];
      const T score = lists_.products[i * step] + model_.score_bias[c];
      const T error = error_of(row, c);
      T floor = score - error;
      if (step == 2) floor -= lists_.products[2 * i + 1] + error_of(row, tile_.classes);
      floor -= 4 * kUnitRoundoff<T> * std::abs(floor);
      lists_.standings[row] = {floor, score - error, score + error, -kInfinity<T>};
    }
  }

  /// The lanes whose upper bound is above the floor of the row. Dead classes and padding never are.
  [[nodiscard]] LINCLASS_INLINE static unsigned above(V floor, V error, const T* scores,
                                                      const T* class_error) {
    return not_less(floor, multiply_add(error, load(class_error), load(scores))) ^ kAllLanes<T>;
  }

  /// Lists the panels in which a row may have a rival.
  [[nodiscard]] LINCLASS_NOINLINE Index find_panels(Index rows) const {
    const Shortlist self = *this;
    const T* peak_error = model_.screen.peak_error;
    Index count = 0;
    for (Index i = 0; i < rows; ++i) {
      const auto row = static_cast<std::int32_t>(self.lists_.doubtful[i]);
      const V floor = splat(self.lists_.standings[row].floor);
      const V error = splat(tile_.row_error[row]);
      const T* peaks = self.peaks_of(row);
      for (Index at = 0, first = 0; at < self.peak_count_; at += kLanes<T>, first += self.width_) {
        self.lists_.hits[count].start = {row, static_cast<std::int32_t>(first)};
        count += above(floor, error, peaks + at, peak_error + at) != 0 ? 1 : 0;
      }
    }
    return count;
  }

  /// Marks the rivals in each of those panels, and drops the ones that have none.
  [[nodiscard]] LINCLASS_NOINLINE Index find_rivals(Index panels) const {
    const Shortlist self = *this;
    const Tile<T> tile = tile_;
    Index count = 0;
    for (Index i = 0; i < panels; ++i) {
      const RowAndClass start = self.lists_.hits[i].start;
      const V floor = splat(self.lists_.standings[start.row].floor);
      const V error = splat(tile.row_error[start.row]);
      const Index last = self.panel_end(start.label) - kLanes<T>;
      std::uint64_t classes = 0;
      for (Index at = start.label; at < start.label + self.width_; at += kLanes<T>) {
        const Index c = std::min(at, last);
        classes |=
            std::uint64_t{above(floor, error, tile.scores[start.row] + c, tile.class_error + c)}
            << (c - start.label);
      }
      const auto leader = static_cast<std::uint64_t>(self.labels_[start.row] - start.label);
      classes &= ~(std::uint64_t{leader < 64} << leader % 64);
      self.lists_.hits[count] = {start, classes};
      count += classes != 0 ? 1 : 0;
    }
    return count;
  }

  /// A pair for each mark, or -1 if scoring them would cost more than the screen saves.
  [[nodiscard]] LINCLASS_NOINLINE Index list_rivals(Index panels) const {
    const Index most = most_rescored(tile_.rows.count, model_.operand, saves_little_);
    const PanelHits* hits = lists_.hits;
    RowAndClass* pairs = lists_.pairs;
    Index count = 0;
    std::uint64_t left = 0;
    for (Index i = 0; i < panels; ++count) {
      if (count == most) return -1;
      left |= hits[i].classes & -std::uint64_t{left == 0};
      pairs[count] = {hits[i].start.row, hits[i].start.label + __builtin_ctzll(left)};
      left &= left - 1;
      i += left == 0 ? 1 : 0;
    }
    return count;
  }

  LINCLASS_NOINLINE void rank(Index rivals) const {
    for (Index i = 0; i < rivals; ++i) {
      const auto [row, c] = lists_.pairs[i];
      Standing<T>& standing = lists_.standings[row];
      const T score = lists_.products[i] + model_.score_bias[c];
      const T error = error_of(row, c);
      const T upper = score + error;
      labels_[row] ^= (labels_[row] ^ c) & -IntFor<T>{upper > standing.upper};
      standing.lower = std::max(standing.lower, score - error);
      standing.second = std::max(standing.second, std::min(upper, standing.upper));
      standing.upper = std::max(standing.upper, upper);
    }
  }

  const Packed<T>& model_;
  const Tile<T>& tile_;
  ShortlistScratch<T> lists_;
  IntFor<T>* labels_;
  Index peak_count_;
  Index width_;
  T factor_;
  bool saves_little_;
};

}  // namespace
}  // namespace linclass
