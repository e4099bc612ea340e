// Joins the three steps, tile by tile: load, multiply, finish.
#pragma once

#include "kernels/finish.hpp"
#include "kernels/pooled.hpp"
#include "kernels/quantise.hpp"
#include "kernels/sparse.hpp"
#include "kernels/word_labels.hpp"

namespace linclass {
namespace {

/// The product over panels, straight into rows of the result. Only a last panel that has padding
/// goes through the tile.
template <class T>
LINCLASS_NOINLINE Block<T> multiply_into(Product<T> product, Span rows, T* result) {
  const Index classes = product.operand.classes;
  product.direct = {result, classes};
  const Index whole = product.direct_classes();
  multiply_chain_classes(product, rows);
  for (Index row = 0; row < rows.count && whole < classes; ++row)
    copy_line(product.scores[row] + whole, classes - whole, product.direct[row] + whole);
  return product.direct;
}

template <class T>
LINCLASS_INLINE const T* bias_for(const Job<T>& job) {
  return is_decision(job.request.op) ? job.model.decision_bias : job.model.score_bias;
}

/// Completes the first rows of a tile, as far as pooled sizes prove them. Returns their number.
template <class T>
LINCLASS_NOINLINE Index score_pooled(const Job<T>& job, Span rows, const Scratch<T>& scratch) {
  const Request& request = job.request;
  const Op op = request.op;
  const bool is_result = op != Op::labels && !uses_link(op);
  T* out = is_result ? values_from<T>(request, rows.first, 1) : scratch.scores;
  const Product<T> product{job.plan, job.input, job.model.operand, bias_for(job),
                           {out, 0}, nullptr,   scratch.block};
  rows.count = op == Op::distance
                   ? multiply_pooled(product, rows, Pooled::distance, *job.model.norm)
               : op == Op::depth ? multiply_pooled(product, rows, Pooled::depth, *job.model.norm)
                                 : multiply_pooled(product, rows);
  if (is_result || rows.count == 0) return rows.count;
  const auto tile = Tile<T>::settled({out, job.plan.tile_stride}, rows);
  if (op == Op::labels) {
    store_decisions(job, tile, scratch);
  } else {
    store_sides(job.model, tile, request);
  }
  return rows.count;
}

/// The tile ends before the first sparse row that is invalid.
template <class T>
LINCLASS_INLINE Tile<T> multiply_tile(const Job<T>& job, Span rows, const Scratch<T>& scratch) {
  const Packed<T>& model = job.model;
  const Operand<T>& operand = model.operand;
  const Plan& plan = job.plan;
  Tile<T> tile{{scratch.scores, plan.tile_stride},
               plan.lanes_along_rows,
               rows,
               operand.classes,
               error_factor<T>(plan.chain),
               operand.size_limit,
               scratch.row_size,
               operand.class_scale,
               scratch.row_size,
               operand.class_scale,
               false,
               rows_in_place<T>(job.input, rows)};
  const Product<T> product{plan,        job.input,        operand,       bias_for(job),
                           tile.scores, scratch.row_size, scratch.block, &tile.loaded};
  if (plan.method == Method::sparse) {
    tile.rows.count = multiply_sparse(product, rows, tile.error_factor);
  } else if (plan.stores_directly) {
    tile.scores =
        multiply_into(product, rows, values_from<T>(job.request, rows.first, operand.classes));
  } else {
    multiply(product, rows);
  }
  return tile;
}

template <class T>
Index label_by_bound(const Job<T>& job, Span rows, const Scratch<T>& scratch, Index* unsettled) {
  const Index done = job.plan.pools_signs ? score_pooled(job, rows, scratch) : 0;
  if (done == rows.count) return 0;
  rows = {rows.first + done, rows.count - done};
  const Tile<T> tile = multiply_tile(job, rows, scratch);
  Index count = 0;
  const auto list = [&](Index row) LINCLASS_INLINE_LAMBDA { unsettled[count++] = done + row; };
  const Request& request = job.request;
  if (job.model.kind == Kind::binary) {
    const T scale = tile.class_error[0];
    for (Index first = 0; first < rows.count; first += kLanes<T>) {
      const LaneStrip<T> strip{tile.scores, 1, first, rows.count};
      strip.for_rows_in(
          not_less(strip.error(tile) * scale, absolute(load(tile.scores.data + first))), list);
    }
    store_decisions(job, tile, scratch);
    return count;
  }
  for_each_strip(tile, [&](const auto& strip) LINCLASS_INLINE_LAMBDA {
    const Leader<T> leader = find_leader(strip, tile.class_error, strip.error(tile));
    strip.set_of_row(scratch.chosen, leader.label);
    strip.for_rows_in(leader.doubtful, list);
  });
  store_labels(scratch.chosen, rows.count, request.table, tile.classes, request.labels, rows.first);
  return count;
}

template <class T>
LINCLASS_INLINE Status score_in_floats(const Job<T>& job, Span rows, const Scratch<T>& scratch) {
  const Tile<T> tile = multiply_tile(job, rows, scratch);
  Referee<T> referee(job, tile, scratch);
  finish(job, tile, scratch, referee);
  if (referee.status.ok() && tile.rows.count < rows.count)
    return {Code::invalid_sparse_row, tile.rows.end()};
  return referee.status;
}

/// False if the float kernel has to score these rows after all.
template <class T>
LINCLASS_NOINLINE bool score_by_screen(const Job<T>& job, Span rows, const Scratch<T>& scratch) {
  const Screen<T>& screen = job.model.screen;
  const Index features = job.input.features;
  const Block<const T> loaded = load_rows(job.input, rows, {0, features}, scratch.block);
  const Block<std::uint8_t> bytes{reinterpret_cast<std::uint8_t*>(scratch.bytes),
                                  padded<char>(features)};
  const Index product_steps = divide_up(rows.count, kTileLines) * screen.panels.length *
                              divide_up(screen.panels.stored_classes, screen.panels.width);
  Prefetcher ahead =
      following_rows(job.input, rows, rows.count * divide_up(features, kLanes<T>) + product_steps);
  T* row_step = scratch.row_value;
  // Rows are read twice, so those done together have to fit the first cache.
  const Index together = std::clamp<Index>(16384 / (features * kSizeOf<T>), 1, kLanes<T>);
  const auto round = screen.has_gains ? quantise<true, T> : quantise<false, T>;
  for (Index first = 0; first < rows.count; first += together) {
    const auto rounded = round(loaded.from(first), std::min(together, rows.count - first), features,
                               screen.feature_gain, splat(T{kSmallestRow}), job.screen->format,
                               bytes.from(first), ahead);
    // The small constant is for underflow in the residual and in the score.
    const Vec<T> in_steps = rounded.residual + screen.length_share * rounded.length + T(0x1p-10);
    store(scratch.row_error + first, in_steps * rounded.step + screen.error_floor);
    store(scratch.row_size + first, rounded.largest);
    store(row_step + first, rounded.step);
  }
  const Tile<T> tile{{scratch.scores, padded<std::int32_t>(job.model.operand.classes)},
                     false,
                     rows,
                     job.model.operand.classes,
                     1,
                     screen.size_limit,
                     scratch.row_error,
                     screen.class_error,
                     scratch.row_size,
                     screen.class_size,
                     true,
                     loaded};
  job.plan.crew.share(screen.panels.stored_classes, screen.panels.width,
                      [&](int /*worker*/, Span classes) {
                        job.screen->multiply(screen, job.model.score_bias, classes,
                                             {scratch.bytes, bytes.stride / 4}, rows.count,
                                             row_step, tile.scores, scratch.shortlist.peaks, ahead);
                      });
  Referee<T> referee(job, tile, scratch);
  finish(job, tile, scratch, referee);
  return !referee.gave_up;
}

/// The rows that the word screen takes next. A few beyond whole vectors go by themselves.
template <class T>
LINCLASS_INLINE Span next_word_rows(const Job<T>& job, Span rows) {
  const Index count = std::min(rows.count, job.plan.word_rows);
  const Index rest = count > kRowLanes ? count % kRowLanes : 0;
  return {rows.first, job.model.words.is_short_for_lanes(rest, kRowLanes) ? count - rest : count};
}

/// Scores the first tile of the rows, and drops it from them.
template <class T>
LINCLASS_INLINE Status score_next_tile(const Job<T>& job, Span& rows, const Scratch<T>& scratch) {
  Span tile{rows.first, std::min(rows.count, job.plan.tile_rows)};
  Index unsettled = -1;
  if (job.screen != nullptr && job.model.backoff.should_try()) {
    if (job.plan.word_rows > 0) {
      const Span word_rows = next_word_rows(job, rows);
      unsettled = label_by_words(job, word_rows, scratch);
      if (unsettled >= 0) tile = word_rows;
    } else if (score_by_screen(job, tile, scratch)) {
      unsettled = 0;
    }
    job.model.backoff.record(unsettled >= 0);
    if (unsettled >= 0 && job.screened_rows != nullptr)
      *job.screened_rows += tile.count - unsettled;
  }
  rows = {tile.end(), rows.count - tile.count};
  if (job.plan.pools_signs) {
    const Index done = score_pooled(job, tile, scratch);
    if (done == tile.count) return {};
    tile = {tile.first + done, tile.count - done};
  }
  Status status;
  for (Index i = 0; i < std::abs(unsettled) && status.ok(); ++i) {
    const Span part = unsettled < 0 ? tile : Span{tile.first + scratch.words.unsettled[i], 1};
    status = score_in_floats(job, part, scratch);
  }
  return status;
}

template <class T>
Status score(const Job<T>& job, Span rows, const Scratch<T>& scratch) {
  Status status;
  while (rows.count > 0 && status.ok()) status = score_next_tile(job, rows, scratch);
  return status;
}

}  // namespace
}  // namespace linclass
