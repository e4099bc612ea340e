// The outer-product loop: broadcast elements of one side times vectors of the other.
#pragma once

#include "simd/lanes.hpp"

namespace linclass {
namespace {

constexpr int kTileLines = 6;
constexpr int kTileVectors = kRegisters / 8;  // 24 sums in 32 registers, or 12 in 16

template <int kLines, int kVectors, class E, class Emit>
LINCLASS_NOINLINE void register_tiles(Block<const E> lines, Span which, Block<const E> panel,
                                      Index length, Prefetcher& prefetcher, Emit emit) {
  Prefetcher ahead = prefetcher;
  for (Index first = which.first; first < which.end(); first += kLines) {
    Vec<E> sums[kLines][kVectors] = {};
    const Block<const E> group = lines.from(first);
    const E* vectors = panel.data;
    Index at = 0;
    do {
      ahead.step();
      Vec<E> right[kVectors];
      LINCLASS_UNROLL
      for (int v = 0; v < kVectors; ++v) right[v] = load(vectors + v * kLanes<E>);
      LINCLASS_UNROLL
      for (int i = 0; i < kLines; ++i) {
        const Vec<E> left = splat(group[i][at]);
        LINCLASS_UNROLL
        for (int v = 0; v < kVectors; ++v) sums[i][v] = multiply_add(left, right[v], sums[i][v]);
      }
      vectors += panel.stride;
    } while (++at < length);
    emit(first, sums);
  }
  prefetcher = ahead;
}

/// Sums lines[i][k] * panel[k][lane] over k, in that order, and hands each finished register tile
/// to emit(first line, sums). The panel has at most kTileVectors vectors across.
template <class E, class Emit>
LINCLASS_INLINE void outer_product(Block<const E> lines, Index count, Block<const E> panel,
                                   Index width, Index length, Prefetcher& ahead, const Emit& emit) {
  with_constant<kTileVectors>(divide_up(width, kLanes<E>), [&](auto vectors) {
    constexpr int kVectors = decltype(vectors)::value;
    const Index whole = count / kTileLines * kTileLines;
    if (whole > 0) {
      register_tiles<kTileLines, kVectors>(lines, {0, whole}, panel, length, ahead, emit);
    }
    if (whole == count) return;
    with_constant<kTileLines - 1>(count - whole, [&](auto rest) {
      register_tiles<rest(), kVectors>(lines, {whole, rest()}, panel, length, ahead, emit);
    });
  });
}

}  // namespace
}  // namespace linclass
