// Step three of a call: from a tile of scores to the result that was asked for.
#pragma once

#include "kernels/finish_decisions.hpp"
#include "kernels/finish_depth.hpp"
#include "kernels/finish_labels.hpp"
#include "kernels/finish_links.hpp"

namespace linclass {
namespace {

/// Whether the tile is to hold scores less their thresholds.
constexpr bool is_decision(Op op) {
  return op == Op::labels || op == Op::distance || op == Op::depth;
}

template <class T>
void finish_top(const Job<T>& job, const Tile<T>& tile, const Scratch<T>& scratch,
                Referee<T>& referee) {
  const Block<IntFor<T>> chosen{scratch.chosen, padded<T>(tile.rows.count)};
  if (!choose_top(tile, job.request.k, job.plan.screen, chosen, referee)) return;
  if (job.request.op == Op::top_k) {
    mend_overflow(tile, referee);
  } else {
    link_classes(job.model, tile, nullptr, referee);
  }
  store_top(tile, chosen, job.request);
}

template <class T>
LINCLASS_INLINE void finish(const Job<T>& job, const Tile<T>& tile, const Scratch<T>& scratch,
                            Referee<T>& referee) {
  const Packed<T>& model = job.model;
  const Op op = job.request.op;
  const bool competing = model.kind == Kind::multiclass;
  switch (op) {
    case Op::labels:
      if (competing) return finish_labels(job, tile, scratch, referee);
      if (!tile.lanes_along_rows && tile.classes >= kLanes<T>)
        return decide_rows(job, tile, scratch, referee);
      settle_signs<false>(job, tile, scratch, model.threshold, false, referee);
      return store_decisions(job, tile, scratch);
    case Op::top_k:
    case Op::top_k_probabilities:
      return finish_top(job, tile, scratch, referee);
    case Op::scores:
      if (!competing) return settle_signs<false>(job, tile, scratch, nullptr, true, referee);
      mend_overflow(tile, referee);
      if (job.plan.stores_directly) return;
      break;
    case Op::depth:
    case Op::distance:
      if (competing) return finish_depth(job, tile, scratch, referee);
      settle_signs<true>(job, tile, scratch, model.threshold, op == Op::distance, referee);
      if (op == Op::distance) return;
      transform(tile, [&](Vec<T> v) LINCLASS_INLINE_LAMBDA { return absolute(v); });
      break;
    case Op::probabilities:
    case Op::log_probabilities:
      if (competing) return link_classes(model, tile, &job.request, referee);
      mend_overflow(tile, referee);
      return store_sides(model, tile, job.request);
  }
  store_values(tile, tile.classes, job.request);
}

}  // namespace
}  // namespace linclass
