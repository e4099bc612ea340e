// Finishing steps that rank classes: the label, and the best k.
#pragma once

#include "kernels/shortlist.hpp"
#include "kernels/store.hpp"

namespace linclass {
namespace {

template <class T>
LINCLASS_NOINLINE void finish_labels(const Job<T>& job, const Tile<T>& shared,
                                     const Scratch<T>& scratch, Referee<T>& referee) {
  const Tile<T> tile = shared;  // A copy can stay in registers.
  IntFor<T>* chosen = scratch.chosen;
  const T* class_error = tile.class_error;
  const auto settle = [&](Index row) LINCLASS_INLINE_LAMBDA {
    const Candidate* best = referee.open(row) ? referee.best(chosen[row]) : nullptr;
    if (best != nullptr) chosen[row] = static_cast<IntFor<T>>(best->index);
  };
  if (!tile.screened) {
    for_each_strip(tile, [&](const auto& strip) LINCLASS_INLINE_LAMBDA {
      const Leader<T> leader = find_leader(strip, class_error, strip.error(tile));
      strip.set_of_row(chosen, leader.label);
      strip.for_rows_in(leader.doubtful, settle);
    });
  } else if (!Shortlist<T>(job, shared, scratch).choose(settle)) {
    referee.gave_up = true;
    return;
  }
  const Request& request = job.request;
  store_labels(chosen, tile.rows.count, request.table, tile.classes, request.labels,
               tile.rows.first);
}

/// Past these, sorting a few candidates beats one pass over the tile for each place.
constexpr Index kMostPlacesByPasses = 8;
constexpr Index kMostScoresByPasses = 700;

/// Fills `chosen` with one line for each place. With `rescore`, the chosen scores in the tile are
/// replaced by fresh ones, which are the same with and without the screen. False on failure.
template <class T>
bool choose_top(const Tile<T>& tile, Index k, bool rescore, Block<IntFor<T>> chosen,
                Referee<T>& referee) {
  const auto settle = [&](Index row) {
    Candidate* top = referee.open(row) ? referee.top(k) : nullptr;
    if (top == nullptr) return;
    const bool replace = rescore && referee.terms.is_safe();
    if (replace && !tile.screened) referee.terms.estimate(top, k);
    for (Index place = 0; place < k; ++place) {
      const Candidate& found = top[place];
      chosen[place][row] = static_cast<IntFor<T>>(found.index);
      if (replace) tile.score(row, found.index) = static_cast<T>(found.score);
    }
  };
  const bool few_passes =
      k <= 2 || (k <= kMostPlacesByPasses && k * tile.classes <= kMostScoresByPasses);
  const bool by_passes = !rescore && (few_passes || tile.lanes_along_rows);
  for_each_strip(tile, [&](const auto& strip) LINCLASS_INLINE_LAMBDA {
    unsigned doubtful = by_passes ? 0 : kAllLanes<T>;
    const Vec<T> error = strip.error(tile);
    Vec<T> ceiling = splat(kInfinity<T>);
    for (Index place = 0; place < k && by_passes; ++place) {
      const Leader<T> leader = find_leader<true>(strip, tile.class_error, error, ceiling);
      strip.set_of_row(chosen[place], leader.label);
      doubtful |= leader.doubtful;
      ceiling = leader.upper;
    }
    strip.for_rows_in(doubtful, settle);
  });
  return referee.status.ok() && !referee.gave_up;
}

template <class T>
void store_top(const Tile<T>& tile, Block<IntFor<T>> chosen, const Request& request) {
  const Index k = request.k;
  T* values = static_cast<T*>(request.values) + tile.rows.first * k;
  for (Index row = 0; row < tile.rows.count; ++row) {
    // The order is exact, so rounding alone must not make a later value the larger.
    T value = kInfinity<T>;
    for (Index place = 0; place < k; ++place) {
      value = std::min(value, tile.score(row, chosen[place][row]));
      *values++ = value;
    }
  }
  for (Index place = 0; place < k; ++place) {
    store_labels(chosen[place], tile.rows.count, request.table, tile.classes, request.labels,
                 tile.rows.first * k + place, k);
  }
}

}  // namespace
}  // namespace linclass
