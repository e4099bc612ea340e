// The outer-product loop: broadcast elements of one side times vectors of the other.
#pragma once

#include "kernels/sink.hpp"
#include "simd/widen.hpp"

namespace linclass {
namespace {

constexpr int kTileLines = 6;
constexpr int kTileVectors = kRegisters / 8;  // 24 sums in 32 registers, or 12 in 16

/// A tile this long asks for the lines of its results beforehand, which may have left the cache.
constexpr Index kStepsThatHideFetching = 64;

/// For one or two lines, a tile of two vectors would wait for its own sums. This one is wider.
constexpr int kWideTileLines = 2;
constexpr int kWideTileVectors = 4;

template <class E>
constexpr bool takes_wide_tile(Index lines) {
  return kTileVectors < kWideTileVectors && std::is_floating_point_v<E> && lines <= kWideTileLines;
}

template <int kVectors>
constexpr int kMostLines = kVectors > kTileVectors ? kWideTileLines : kTileLines;

/// Row k of the right-hand side, at some lane, starts at rows[k] + lane * spacing. The spacing is
/// 1 for a plain block, and the length for a run of full panels.
template <class E, class Stored = E, bool kListed = false>
struct RightSide {
  Block<const Stored> rows;
  Index spacing = 1;
  const Stored* const* list = nullptr;  ///< With kListed, rows lie anywhere, and start at these.
};

/// The columns of a block, as the lines of a left-hand side.
template <class E>
struct Turned {
  Block<const E> block;

  [[nodiscard]] LINCLASS_INLINE Turned from(Index line) const { return {block.from(0, line)}; }
};

template <class E>
LINCLASS_INLINE E element(Block<const E> lines, Index line, Index at) {
  return lines[line][at];
}
template <class E>
LINCLASS_INLINE E element(Turned<E> lines, Index line, Index at) {
  return lines.block[at][line];
}

/// An emitter that also wants the sum of |right[k][lane]| * scale[k]. Whoever asks for that is the
/// first to read the right-hand side, so memory `lead` bytes along each of its rows is prefetched.
template <class E, class Emit>
struct WithSizes {
  Emit products;
  Emit sizes;
  const E* scale;
  Index lead;
};

template <class Emit>
constexpr bool kWantsSizes = false;
template <class E, class Emit>
constexpr bool kWantsSizes<WithSizes<E, Emit>> = true;

/// Calls add_step(at) for one step or more. Where that makes partial sums, they are completed in
/// time and gathered in memory, since they take all the registers.
template <class V, std::size_t kLines, std::size_t kVectors, class AddStep>
LINCLASS_INLINE void add_steps(V (&sums)[kLines][kVectors], Index length, AddStep add_step) {
  Index at = 0;
  constexpr int kSteps = kPartialSteps<LaneOf<V>>;
  if constexpr (kSteps == 0) {
    do add_step(at);
    while (++at < length);
  } else {
    const auto for_each_sum = [&](auto visit) LINCLASS_INLINE_LAMBDA {
      LINCLASS_UNROLL
      for (std::size_t i = 0; i < kLines * kVectors; ++i)
        visit(sums[i / kVectors][i % kVectors], i);
    };
    // Unrolling is for the tiles that do most of the work; for all, it would bloat the library.
    const auto add_run = [&]() LINCLASS_INLINE_LAMBDA {
      if constexpr ((kLines == kTileLines || kLines == 1) && kVectors == kTileVectors) {
        LINCLASS_UNROLL
        for (int step = 0; step < kSteps; ++step) {
          add_step(at);
          if (++at == length) break;
        }
      } else {
        do add_step(at++);
        while (at < length && (at & (kSteps - 1)) != 0);
      }
      return at < length;
    };
    static_assert((kSteps & (kSteps - 1)) == 0);
    volatile V totals[kLines * kVectors];
    for_each_sum([&](V& /*sum*/, std::size_t i) LINCLASS_INLINE_LAMBDA { totals[i] = V{}; });
    while (add_run()) {
      for_each_sum([&](V& sum, std::size_t i) LINCLASS_INLINE_LAMBDA {
        totals[i] = totals[i] + completed(sum);
        sum = V{};
      });
    }
    for_each_sum([&](V& sum, std::size_t i)
                     LINCLASS_INLINE_LAMBDA { sum = totals[i] + completed(sum); });
  }
}

template <int kLines, int kVectors, class Lines, class E, class Stored, bool kListed, class Emit>
LINCLASS_NOINLINE void register_tiles(Lines lines, Span which,
                                      const RightSide<E, Stored, kListed>& side, Span lanes,
                                      Index length, Prefetcher& prefetcher, const Emit& emitter) {
  constexpr int kStep = std::max(kLines, 1);  // With sizes, there may be no lines.
  Prefetcher ahead = prefetcher;
  const Emit emit = emitter;
  const Index stride = side.rows.stride;
  [[maybe_unused]] const Stored* const* list = side.list;
  const Index next_panel = side.spacing * kTileVectors * kLanes<E>;
  for (Index lane = lanes.first; lane < lanes.end(); lane += Index{kVectors} * kLanes<E>) {
    const Stored* start = kListed ? nullptr : side.rows.data + lane * side.spacing;
    for (Index first = which.first; first < which.end(); first += kStep) {
      Vec<E> sums[kStep][kVectors] = {};
      [[maybe_unused]] Vec<E> sizes[1][kVectors] = {};
      if constexpr (std::is_same_v<Emit, Sink<E>> && kLines >= 4) {
        if (length >= kStepsThatHideFetching) emit.template fetch<kLines, kVectors>(first, lane);
      }
      const Lines group = lines.from(first);
      const Stored* vectors = start;
      add_steps(sums, length, [&](Index at) LINCLASS_INLINE_LAMBDA {
        ahead.step();
        if constexpr (kListed) vectors = list[at] + lane;
        Vec<E> right[kVectors];
        LINCLASS_UNROLL
        for (Index v = 0; v < kVectors; ++v) {
          right[v] = held(
              load_as<E>(vectors + v / kTileVectors * next_panel + v % kTileVectors * kLanes<E>));
        }
        LINCLASS_UNROLL
        for (int i = 0; i < kLines; ++i) {
          const Vec<E> left = splat(element(group, i, at));
          LINCLASS_UNROLL
          for (int v = 0; v < kVectors; ++v) sums[i][v] = multiply_add(left, right[v], sums[i][v]);
        }
        if constexpr (kWantsSizes<Emit>) {
          LINCLASS_UNROLL
          for (Index v = 0; v < kVectors; ++v) {
            if (v * kLanes<E> * kSizeOf<Stored> % kCacheLine == 0)
              prefetch(vectors + v * kLanes<E>, emit.lead);
            const Vec<E> size = std::is_unsigned_v<Stored> ? right[v] : absolute(right[v]);
            sizes[0][v] = multiply_add(size, splat(emit.scale[at]), sizes[0][v]);
          }
        }
        vectors += stride;
      });
      if constexpr (std::is_same_v<E, WordPair>) {
        // They are read as signed next, and GCC would carry both forms through the loop.
        LINCLASS_UNROLL
        for (int i = 0; i < kLines * kVectors; ++i)
          sums[i / kVectors][i % kVectors] = held(sums[i / kVectors][i % kVectors]);
      }
      if constexpr (kWantsSizes<Emit>) {
        if (kLines > 0) emit.products(first, lane, sums);
        emit.sizes(0, lane, sizes);
      } else {
        emit(first, lane, sums);
      }
    }
  }
  prefetcher = ahead;
}

/// Cuts `width` lanes into register tiles for `lines` lines: calls body(vectors across, lanes) for
/// all the wide ones, for all the full ones, and for the rest.
template <class E, class Body>
LINCLASS_INLINE void for_tile_widths(Index lines, Index width, Body body) {
  const Index vectors = divide_up(width, kLanes<E>);
  const Index rest = vectors % kTileVectors;
  const Index whole = (vectors - rest) * kLanes<E>;
  Index wide = 0;
  if constexpr (takes_wide_tile<E>(1)) {
    if (takes_wide_tile<E>(lines)) wide = (vectors - vectors % kWideTileVectors) * kLanes<E>;
    if (wide > 0) body(Constant<kWideTileVectors>{}, Span{0, wide});
  }
  if (whole > wide) body(Constant<kTileVectors>{}, Span{wide, whole - wide});
  if (rest == 0) return;
  with_constant<kTileVectors - 1>(
      rest, [&](auto across) LINCLASS_INLINE_LAMBDA { body(across, Span{whole, width - whole}); });
}

/// Calls body(first class, right side, classes) for each of the panels that `classes` spans; or
/// with `together`, once for all that fill a register tile.
template <class E, class Body>
LINCLASS_INLINE void for_each_panel(const Panels<E>& panels, Span classes, bool together,
                                    Body body) {
  constexpr Index kFull = Index{kTileVectors} * kLanes<E>;
  Index first = classes.first;
  while (first < classes.end()) {
    const Block<const E> panel = panels.starting_at(first);
    const Index count =
        together && panel.stride == kFull ? (classes.end() - first) / kFull * kFull : panel.stride;
    body(first, RightSide<E>{panel, panels.length}, count);
    first += count;
  }
}

/// Sums lines[i][k] * right[k][lane] over k, in that order, and hands each finished register tile
/// to emit(first line, first lane, sums).
template <class Lines, class E, class Emit>
LINCLASS_INLINE void outer_product(Lines lines, Index count, const RightSide<E>& right, Index width,
                                   Index length, Prefetcher& ahead, const Emit& emit) {
  for_tile_widths<E>(count, width, [&](auto vectors, Span lanes) LINCLASS_INLINE_LAMBDA {
    constexpr int kVectors = decltype(vectors)::value;
    // A narrow tile has registers for more lines, which keep the multipliers busy.
    // Partial sums do not wait for those.
    constexpr int kLines =
        kVectors < kTileVectors && kPartialSteps<E> == 0 ? 8 : kMostLines<kVectors>;
    const Index whole = count / kLines * kLines;
    if (whole > 0)
      register_tiles<kLines, kVectors>(lines, {0, whole}, right, lanes, length, ahead, emit);
    if (whole == count) return;
    with_constant<kLines - 1>(count - whole, [&](auto rest) LINCLASS_INLINE_LAMBDA {
      register_tiles<rest(), kVectors>(lines, {whole, rest()}, right, lanes, length, ahead, emit);
    });
  });
}

/// The same with sizes, for fewer than kTileLines lines, or none.
template <class E, class Stored, bool kListed, class Emit>
LINCLASS_INLINE void sized_outer_product(Block<const E> lines, Index count,
                                         const RightSide<E, Stored, kListed>& right, Index width,
                                         Index length, Prefetcher& ahead,
                                         const WithSizes<E, Emit>& emit) {
  for_tile_widths<E>(count + 1, width, [&](auto vectors, Span lanes) LINCLASS_INLINE_LAMBDA {
    constexpr int kVectors = decltype(vectors)::value;
    with_constant<kMostLines<kVectors>>(count + 1, [&](auto sums) LINCLASS_INLINE_LAMBDA {
      register_tiles<sums() - 1, kVectors>(lines, {0, 1}, right, lanes, length, ahead, emit);
    });
  });
}

}  // namespace
}  // namespace linclass
