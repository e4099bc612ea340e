// Labels by the word screen: most rows are proved by their two best keys alone.
#pragma once

#include "kernels/referee.hpp"
#include "kernels/store.hpp"
#include "kernels/word_rows.hpp"

namespace linclass {
namespace {

/// Scores again the classes of a doubtful row that are within the margin, and gives the best.
/// `budget` counts them down.
template <class T>
LINCLASS_NOINLINE Index settle_by_sums(const Job<T>& job, Index first_row, Index row,
                                       const WordTile& words, const Scratch<T>& scratch,
                                       Index& budget) {
  const Operand<T>& operand = job.model.operand;
  const WordScreen& screen = job.model.words;
  const std::int32_t floor = words.best[row] - screen.margin;
  Index count = 0;
  for (Index c = 0; c < operand.classes; ++c) {
    scratch.candidates[count].index = c;
    count += words.sums[c][row] >= floor ? 1 : 0;
  }
  budget -= count + 4;

  const Span one{first_row + row, 1};
  const T size = scratch.words.lengths[row] * screen.size_per_length;
  const Tile<T> tile{
      {},    false,   one,   operand.classes,     0,    kInfinity<T>,
      &size, nullptr, &size, operand.class_scale, true, rows_in_place<T>(job.input, one)};
  Referee<T> referee(job, tile, scratch);
  referee.open(0);
  return referee.best_of(count)->index;
}

/// Writes the labels of the rows, except those that it lists in scratch.words.unsettled. Returns
/// how many those are, or -1 if the float kernel should take all.
template <class T>
LINCLASS_NOINLINE Index label_by_words(const Job<T>& job, Span rows, const Scratch<T>& scratch) {
  const WordScreen& screen = job.model.words;
  const WordScratch& own = scratch.words;
  const Index stride = padded<WordPair>(rows.count);
  const WordTile tile{{own.pairs, stride},
                      rows.count,
                      screen.is_short_for_lanes(rows.count, kRowLanes),
                      own.best,
                      own.second,
                      {screen.keeps_sums() ? own.sums : nullptr, stride}};
  const Index product_steps = divide_up(rows.count, Index{kTileVectors} * kRowLanes) *
                              divide_up(screen.classes, kTileLines) * screen.length;
  const auto round = screen.has_gains ? round_to_words<true> : round_to_words<false>;
  job.screen->rank_words(screen, tile,
                         round(screen, job.input, rows, own, {own.pairs, stride}, product_steps));

  const I32 margin = splat(screen.margin);
  const F32 limit = splat(screen.length_limit);
  const I32 class_bits = splat(screen.class_bits);
  const I32 last_class = splat(static_cast<std::int32_t>(screen.classes - 1));
  std::int32_t* labels = own.second;
  Index doubtful = 0;
  for (Index first = 0; first < rows.count; first += kRowLanes) {
    const I32 best = load(own.best + first);
    const F32 length = load(own.lengths + first);
    const F32 if_clear = best - load(own.second + first) > margin ? length : limit;
    store(labels + first, Smaller{}(best & class_bits, last_class));
    LaneStrip<float>{{}, 0, first, rows.count}.for_rows_in(
        not_less(if_clear, limit),
        [&](Index row) LINCLASS_INLINE_LAMBDA { own.unsettled[doubtful++] = row; });
  }

  // In classes scored again. The float kernel takes a lone row at about a quarter of its rate.
  Index budget = (rows.count + 8) * screen.classes / 6;
  Index unsettled = 0;
  for (Index i = 0; i < doubtful && budget >= 0; ++i) {
    const Index row = own.unsettled[i];
    if (screen.keeps_sums() && own.best[row] > screen.margin &&
        own.lengths[row] < screen.length_limit) {
      labels[row] =
          static_cast<std::int32_t>(settle_by_sums(job, rows.first, row, tile, scratch, budget));
    } else {
      own.unsettled[unsettled++] = row;
      budget -= 2 * screen.classes;
    }
  }
  if (budget < 0) return -1;
  store_labels(labels, rows.count, job.request.table, screen.classes, job.request.labels,
               rows.first);
  return unsettled;
}

}  // namespace
}  // namespace linclass
