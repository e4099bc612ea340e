// Dot products for so few classes that one pass serves all. Rows are read as they are stored, from
// several distant places at once, which hardware prefetchers follow better than one.
#pragma once

#include "kernels/dot.hpp"

namespace linclass {
namespace {

/// As `dot_products` with sizes, and with the same bits. `rows` stands for product.many; unless
/// they are of T, they must be at least a vector long.
template <int kClasses, class Stored, class T>
LINCLASS_NOINLINE void dot_streams(const DotProduct<T>& product, Block<const Stored> rows,
                                   Block<const T> weights, const Sink<T>& sink) {
  constexpr int kSums = kClasses + 1;
  constexpr Sizes kSizes = kClasses == 1 ? Sizes::by_weights : Sizes::by_scale;
  constexpr int kStreams = std::min(4, (kRegisters - 2) / (kSums + 1));
  const Index total = product.many_count;
  const Index share = divide_up(total, kStreams);
  for (Index first = 0; first < share; first += kLanes<T>) {
    const Index count = std::min<Index>(kLanes<T>, share - first);
    Vec<T> row_sums[kStreams][kSums][kLanes<T>];
    for (Index row = 0; row < count; ++row) {
      const Stored* lines[kStreams];
      LINCLASS_UNROLL
      for (int i = 0; i < kStreams; ++i)
        lines[i] = rows[std::min(i * share + first + row, total - 1)];
      Vec<T> sums[kSums][kStreams] = {};
      add_products<kSizes>(lines, weights, product.scale, product.length, sums, [](int) {});
      LINCLASS_UNROLL
      for (int k = 0; k < kSums; ++k) {
        LINCLASS_UNROLL
        for (int i = 0; i < kStreams; ++i) row_sums[i][k][row] = sums[k][i];
      }
    }
    for (Index i = 0; i < kStreams && i * share + first < total; ++i) {
      const Span lanes = piece(i * share + first, count, total);
      for (int k = 0; k < kSums; ++k) {
        for (Index row = count; row < kLanes<T>; ++row) row_sums[i][k][row] = Vec<T>{};
        const Vec<T> results = fold<kLanes<T>>(row_sums[i][k], Add{});
        if (k < kClasses) {
          sink.put_only(k, lanes, results);
        } else {
          product.sizes.put_only(0, lanes, as_sizes<kSizes>(product, results));
        }
      }
    }
  }
}

}  // namespace
}  // namespace linclass
