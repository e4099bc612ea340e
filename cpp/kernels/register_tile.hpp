// The outer-product loop: broadcast elements of one side times vectors of the other.
#pragma once

#include "simd/lanes.hpp"

namespace linclass {
namespace {

constexpr int kTileLines = 6;
constexpr int kTileVectors = kRegisters / 8;  // 24 sums in 32 registers, or 12 in 16

template <int kLines, int kVectors, class E, class Emit>
LINCLASS_NOINLINE void register_tiles(Block<const E> lines, Span which, Block<const E> right_side,
                                      Span lanes, Index length, Prefetcher& prefetcher,
                                      const Emit& emitter) {
  Prefetcher ahead = prefetcher;
  const Emit emit = emitter;
  for (Index lane = lanes.first; lane < lanes.end(); lane += Index{kVectors} * kLanes<E>) {
    for (Index first = which.first; first < which.end(); first += kLines) {
      Vec<E> sums[kLines][kVectors] = {};
      const Block<const E> group = lines.from(first);
      const E* vectors = right_side.data + lane;
      Index at = 0;
      do {
        ahead.step();
        Vec<E> right[kVectors];
        LINCLASS_UNROLL
        for (Index v = 0; v < kVectors; ++v) right[v] = held(load(vectors + v * kLanes<E>));
        LINCLASS_UNROLL
        for (int i = 0; i < kLines; ++i) {
          const Vec<E> left = splat(group[i][at]);
          LINCLASS_UNROLL
          for (int v = 0; v < kVectors; ++v) sums[i][v] = multiply_add(left, right[v], sums[i][v]);
        }
        vectors += right_side.stride;
      } while (++at < length);
      emit(first, lane, sums);
    }
  }
  prefetcher = ahead;
}

/// Cuts `width` lanes into register tiles: calls body(vectors across, lanes) for all the full ones,
/// and for the rest.
template <class E, class Body>
LINCLASS_INLINE void for_tile_widths(Index width, Body body) {
  const Index vectors = divide_up(width, kLanes<E>);
  const Index rest = vectors % kTileVectors;
  const Index whole = (vectors - rest) * kLanes<E>;
  if (whole > 0) body(Constant<kTileVectors>{}, Span{0, whole});
  if (rest == 0) return;
  with_constant<kTileVectors - 1>(
      rest, [&](auto across) LINCLASS_INLINE_LAMBDA { body(across, Span{whole, width - whole}); });
}

/// Sums lines[i][k] * right[k][lane] over k, in that order, and hands each finished register tile
/// to emit(first line, first lane, sums).
template <class E, class Emit>
LINCLASS_INLINE void outer_product(Block<const E> lines, Index count, Block<const E> right,
                                   Index width, Index length, Prefetcher& ahead, const Emit& emit) {
  const Index whole = count / kTileLines * kTileLines;
  for_tile_widths<E>(width, [&](auto vectors, Span lanes) LINCLASS_INLINE_LAMBDA {
    constexpr int kVectors = decltype(vectors)::value;
    if (whole > 0)
      register_tiles<kTileLines, kVectors>(lines, {0, whole}, right, lanes, length, ahead, emit);
    if (whole == count) return;
    with_constant<kTileLines - 1>(count - whole, [&](auto rest) LINCLASS_INLINE_LAMBDA {
      register_tiles<rest(), kVectors>(lines, {whole, rest()}, right, lanes, length, ahead, emit);
    });
  });
}

}  // namespace
}  // namespace linclass
