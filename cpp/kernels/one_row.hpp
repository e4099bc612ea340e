// Products of a single row, with the bits that it has in a batch. Each sum waits for its own last
// addition, so these keep more sums going at once than the kernels for batches would.
#pragma once

#include "kernels/dot.hpp"

namespace linclass {
namespace {

/// For `count` classes, at most kLines. Returns the size of the row, lane by lane.
template <int kLines, class T>
LINCLASS_NOINLINE Vec<T> dot_one_row_pass(const DotProduct<T>& row, Block<const T> weights,
                                          Index count, const Sink<T>& sink) {
  const T* lines[kLines];
  LINCLASS_UNROLL
  for (Index i = 0; i < kLines; ++i) lines[i] = weights[std::min(i, count - 1)];
  const T* x = row.many.data;
  const T* scale = row.scale;
  Vec<T> sums[std::max(kLines, kLanes<T>)] = {};
  Vec<T> size{};
  for_each_vector<T>(row.length, [&](Index /*at*/, auto fetch) LINCLASS_INLINE_LAMBDA {
    const Vec<T> values = held(fetch(x));
    size = multiply_add(absolute(values), fetch(scale), size);
    LINCLASS_UNROLL
    for (int i = 0; i < kLines; ++i) sums[i] = multiply_add(values, fetch(lines[i]), sums[i]);
  });
  LINCLASS_UNROLL
  for (int first = 0; first < kLines; first += kLanes<T>) {
    if (first < count) sink.put(0, first, fold<kLanes<T>>(sums + first, Add{}));
  }
  return size;
}

/// As `dot_products` with sizes, and with lanes along the classes.
template <class T>
LINCLASS_INLINE void dot_one_row(const DotProduct<T>& row, Block<const T> weights, Index classes,
                                 const Sink<T>& sink) {
  constexpr int kMost = std::max(8, kLanes<T>);
  Vec<T> size{};
  for (Index first = 0; first < classes; first += kMost) {
    const Index count = std::min<Index>(kMost, classes - first);
    const auto pass = count <= 4   ? dot_one_row_pass<4, T>
                      : count <= 8 ? dot_one_row_pass<8, T>
                                   : dot_one_row_pass<kMost, T>;
    size = pass(row, weights.from(first), count, sink.from(0, first));
  }
  row.sizes.put(0, 0, across(size, Add{}));
}

/// The chains of a block of features, side by side, for kVectors vectors of classes.
template <int kVectors, class T>
LINCLASS_NOINLINE void chain_one_row_pass(const T* x, Block<const T> panel, Index length,
                                          const Sink<T>& sink) {
  constexpr Index kRun = kChainBytes / kSizeOf<T>;
  const Index last = divide_up(length, kRun) - 1;
  const Index last_length = length - last * kRun;
  Vec<T> sums[kRunsInBlock][kVectors] = {};
  Vec<T> results[2][kRunsInBlock][kVectors];
  // First as far as the last run goes, then on without it. Spare sums repeat a run.
  for (Index part = 0; part < 2 && part <= last; ++part) {
    Index starts[kRunsInBlock];
    LINCLASS_UNROLL
    for (Index run = 0; run < kRunsInBlock; ++run) starts[run] = std::min(run, last - part) * kRun;
    const Index end = part == 0 ? last_length : kRun;
    for (Index at = part * last_length; at < end; ++at) {
      LINCLASS_UNROLL
      for (Index run = 0; run < kRunsInBlock; ++run) {
        const Vec<T> value = splat(x[starts[run] + at]);
        LINCLASS_UNROLL
        for (Index v = 0; v < kVectors; ++v)
          sums[run][v] = multiply_add(
              value, load(panel[starts[run]] + at * panel.stride + v * kLanes<T>), sums[run][v]);
      }
    }
    LINCLASS_UNROLL
    for (Index i = 0; i < kRunsInBlock * kVectors; ++i)
      results[part][i / kVectors][i % kVectors] = sums[i / kVectors][i % kVectors];
  }
  for (Index run = 0; run <= last; ++run) {
    for (Index v = 0; v < kVectors; ++v)
      sink.after(run).put(0, v * kLanes<T>, results[run == last ? 0 : 1][run][v]);
  }
}

/// As `outer_product` with each panel. `x` starts at the first of the features.
template <class T>
LINCLASS_INLINE void chain_one_row(const T* x, const Operand<T>& operand, Span features,
                                   const Sink<T>& sink) {
  for (Index first = 0; first < operand.classes; first += operand.panels.width) {
    const Block<const T> panel = operand.panels.starting_at(first);
    for (Index lane = 0; lane < panel.stride; lane += 2 * kLanes<T>) {
      const auto pass =
          panel.stride - lane > kLanes<T> ? chain_one_row_pass<2, T> : chain_one_row_pass<1, T>;
      pass(x, panel.from(features.first, lane), features.count, sink.from(0, first + lane));
    }
  }
}

}  // namespace
}  // namespace linclass
