// Finishing steps that turn signs into labels: of a binary model, or one for each class.
#pragma once

#include "kernels/finish_scores.hpp"

namespace linclass {
namespace {

/// Zero is the only value between the two.
template <class T>
constexpr T highest_negative(bool ties_high) {
  return ties_high ? -std::numeric_limits<T>::denorm_min() : 0;
}

/// `count` is a vector at least. Calls also(values, position) for each; the last may overlap.
template <class T, class Also>
LINCLASS_INLINE void decide_vectors(const T* values, Index count, T limit, std::uint8_t* out,
                                    Also also) {
  const auto put = [&](Index at) LINCLASS_INLINE_LAMBDA {
    const Vec<T> some = load(values + at);
    also(some, at);
    store_low_bytes(out + at, some > limit ? splat(IntFor<T>{1}) : Ints<T>{});
  };
  for (Index at = 0; at < count - kLanes<T>; at += kLanes<T>) put(at);
  put(count - kLanes<T>);
}

template <class T>
LINCLASS_INLINE void decide(const T* values, Index count, T limit, std::uint8_t* out) {
  if (count >= kLanes<T>)
    return decide_vectors(values, count, limit, out, [&](Vec<T>, Index) LINCLASS_INLINE_LAMBDA {});
  for (Index i = 0; i < count; ++i) out[i] = values[i] > limit ? 1 : 0;
}

/// Checks and stores a multilabel tile in one pass. Its rows are a vector long at least.
template <class T>
LINCLASS_NOINLINE void decide_rows(const Job<T>& job, const Tile<T>& shared,
                                   const Scratch<T>& scratch, Referee<T>& referee) {
  using V = Vec<T>;
  const Tile<T> tile = shared;  // A copy can stay in registers.
  const Index classes = tile.classes;
  const T limit = highest_negative<T>(job.model.ties_high);
  const Block<std::uint8_t> out{
      static_cast<std::uint8_t*>(job.request.labels) + tile.rows.first * classes, classes};
  const auto is_clear = [&](V error, V scores, Index at) LINCLASS_INLINE_LAMBDA {
    return error * load(tile.class_error + at) < absolute(scores);
  };
  IntFor<T>* doubtful = scratch.chosen;
  Index count = 0;
  for (Index row = 0; row < tile.rows.count; ++row) {
    const V error = splat(tile.error_of(row));
    Ints<T> clear = ~Ints<T>{};
    decide_vectors(tile.scores[row], classes, limit, out[row],
                   [&](V scores, Index at)
                       LINCLASS_INLINE_LAMBDA { clear &= held(is_clear(error, scores, at)); });
    doubtful[count] = static_cast<IntFor<T>>(row);
    count += unset_lanes<T>(clear) != 0 ? 1 : 0;
  }
  for (Index i = 0; i < count; ++i) {
    const Index row = doubtful[i];
    const V error = splat(tile.error_of(row));
    RowStrip<T>{tile.scores[row], classes, row}.for_each_passing(
        [&](V scores, Index at)
            LINCLASS_INLINE_LAMBDA { return unset_lanes<T>(is_clear(error, scores, at)); },
        [&](Index c) LINCLASS_INLINE_LAMBDA {
          settle_sign(tile.scores[row][c], row, c, job.model.threshold, false, referee);
          out[row][c] = tile.scores[row][c] > limit ? 1 : 0;
        });
  }
}

/// Reads values as the classes of a binary model.
template <class T>
struct SideOf {
  const T* values;
  T highest_negative;

  LINCLASS_INLINE IntFor<T> operator[](Index i) const {
    return values[i] > highest_negative ? 1 : 0;
  }
};

/// From a tile with exact signs.
template <class T>
void store_decisions(const Job<T>& job, const Tile<T>& tile, const Scratch<T>& scratch) {
  const Request& request = job.request;
  const T limit = highest_negative<T>(job.model.ties_high);
  if (job.model.kind == Kind::binary) {
    const SideOf<T> sides{tile.scores.data, limit};
    return store_labels(sides, tile.rows.count, request.table, 2, request.labels, tile.rows.first);
  }
  auto* out = static_cast<std::uint8_t*>(request.labels) + tile.rows.first * tile.classes;
  if (!tile.lanes_along_rows) {
    const Block<T> scores = tile.scores;
    const Index classes = tile.classes;
    for (Index row = 0, rows = tile.rows.count; row < rows; ++row)
      decide(scores[row], classes, limit, out + row * classes);
    return;
  }
  // Rows go through the spare lines in the order of the result.
  const Index step = kRefineChunk / tile.classes / kLanes<T> * kLanes<T>;
  for (Index first = 0; first < tile.rows.count; first += step) {
    Tile<T> part = tile;
    part.rows = piece(first, step, tile.rows.count);
    part.scores.data = &tile.score(first, 0);
    store_tile(part, tile.classes, scratch.lines);
    decide(scratch.lines, part.rows.count * tile.classes, limit, out + first * tile.classes);
  }
}

}  // namespace
}  // namespace linclass
