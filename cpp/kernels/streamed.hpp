// Scores against weights that were never prepared, by swapping the roles: a block of the input is
// the operand, and the weights stream past it once, in any type and layout.
#pragma once

#include "kernels/prepare.hpp"
#include "kernels/score.hpp"

namespace linclass {
namespace {

/// The product of some classes with the block, into a tile of the usual meaning.
template <class T>
LINCLASS_NOINLINE void multiply_streamed(const Packed<T>& model, Span classes,
                                         const Operand<T>& block, Block<T> scores,
                                         const StreamScratch<T>& stream, int worker) {
  const Plan& plan = stream.product;
  T* buffer = stream.weights_block + worker * tile_buffer_size<T>(plan);
  for (Index first = classes.first; first < classes.end(); first += plan.tile_rows) {
    const Block<T> part = plan.lanes_along_rows ? scores.from(0, first) : scores.from(first);
    Product<T> product{
        plan,  model.weights, block, model.score_bias + first, part, stream.class_size + first,
        buffer};
    product.bias_follows_rows = true;
    const Span some = piece(first, plan.tile_rows, classes.end());
    const Index done = plan.pools_signs ? multiply_pooled(product, some) : 0;
    if (done < some.count) multiply(product.after(done), {first + done, some.count - done});
  }
}

/// Adds the bias to each class's size, as a feature whose value is 1. False if any may overflow.
template <class T>
bool add_bias_sizes(const Packed<T>& model, const Operand<T>& block, T* class_size) {
  const Index classes = model.weights.rows;
  const T share = block.size_floor;
  const T limit = block.size_limit;
  Index unsafe = 0;
  for (Index c = 0; c < classes; ++c) {
    class_size[c] += model.bias_size[c] * share;
    unsafe += class_size[c] < limit ? 0 : 1;
  }
  std::fill(class_size + classes, class_size + padded<T>(classes), T{0});
  return unsafe == 0;
}

template <class T>
Status check_weights(const Input& weights, const T* class_size, T* buffer) {
  for (Index c = 0; c < weights.rows; ++c) {
    if (std::isfinite(class_size[c])) continue;
    if (!std::isfinite(separation(weights, c, kNoClass, buffer).significand)) {
      return {Code::weights_not_finite, c};
    }
  }
  return {};
}

template <class T>
Status score_streamed(const Job<T>& job, Span rows, const Scratch<T>& scratch,
                      const StreamScratch<T>& stream) {
  const Packed<T>& model = job.model;
  Operand<T> block = stream.operand;
  block.classes = rows.count;
  block.rows = load_rows(job.input, rows, {0, block.features}, stream.rows);
  if (block.panels.data != nullptr && block.panels.width >= kLanes<T>) {
    block.panels.stored_classes = round_up(rows.count, kLanes<T>);
  } else {
    block.panels.stored_classes = block.panels.width = rows.count;
  }
  const T constant = stream.has_bias ? 1 : 0;
  const Index bad_row =
      measure_operand(block, model.safe_size, [&](Index /*row*/) { return constant; });
  if (bad_row >= 0) return {Code::input_not_finite, rows.first + bad_row};

  const Block<T> scores{scratch.scores, job.plan.tile_stride};
  job.plan.crew.share(model.weights.rows, stream.product.tile_rows, [&](int worker, Span classes) {
    multiply_streamed(model, classes, block, scores, stream, worker);
  });
  const bool safe = add_bias_sizes(model, block, stream.class_size);
  if (!safe) {
    if (const Status status = check_weights(model.weights, stream.class_size, scratch.lines);
        !status.ok())
      return status;
  }
  const Tile<T> tile{scores,
                     job.plan.lanes_along_rows,
                     rows,
                     model.weights.rows,
                     error_factor<T>(stream.product.chain),
                     safe ? kInfinity<T> : 0,
                     block.class_scale,
                     stream.class_size,
                     block.class_scale,
                     stream.class_size,
                     false,
                     block.rows};
  Referee<T> referee(job, tile, scratch);
  finish(job, tile, scratch, referee);
  return referee.status;
}

}  // namespace
}  // namespace linclass
