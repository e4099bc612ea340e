// The product of rows and weights in words, ranked while it is still in registers. A key is a sum
// whose lowest bits are replaced by its class.
#pragma once

#include "kernels/register_tile.hpp"

namespace linclass {
namespace {

constexpr int kKeyLanes = kLanes<std::int32_t>;

struct TopKeys {
  I32 best;
  I32 second;

  LINCLASS_INLINE void add(I32 key) {
    second = Larger{}(Smaller{}(key, best), second);
    best = Larger{}(key, best);
  }
};

/// Lanes are rows, and lines are classes. Long rows come in several blocks, which meet in the sums.
struct RankAlongRows {
  WordTile tile;
  std::int32_t sum_bits;
  bool is_first_block;
  bool is_last_block;

  template <std::size_t kLines, std::size_t kVectors>
  LINCLASS_INLINE void operator()(Index first, Index lane, Words (&sums)[kLines][kVectors]) const {
    if (tile.sums.data != nullptr) {
      std::int32_t* line = tile.sums[first] + lane;
      LINCLASS_UNROLL
      for (auto& line_sums : sums) {
        LINCLASS_UNROLL
        for (Index v = 0; v < Index{kVectors}; ++v) {
          if (!is_first_block) line_sums[v] += Words(load(line + v * kKeyLanes));
          store(line + v * kKeyLanes, I32(line_sums[v]));
        }
        line = stepped(line, tile.sums.stride);
      }
      if (!is_last_block) return;
    }
    LINCLASS_UNROLL
    for (Index v = 0; v < Index{kVectors}; ++v) {
      const Index row = lane + v * kKeyLanes;
      TopKeys top{load(tile.best + row), load(tile.second + row)};
      LINCLASS_UNROLL
      for (Index i = 0; i < Index{kLines}; ++i)
        top.add((I32(sums[i][v]) & sum_bits) | static_cast<std::int32_t>(first + i));
      store(tile.best + row, top.best);
      store(tile.second + row, top.second);
    }
  }
};

/// Lanes are classes, and lines are rows.
struct RankAlongClasses {
  TopKeys* tops;
  std::int32_t sum_bits;

  template <std::size_t kLines, std::size_t kVectors>
  LINCLASS_INLINE void operator()(Index first, Index lane,
                                  const Words (&sums)[kLines][kVectors]) const {
    const I32 classes = lane_numbers<float>() + static_cast<std::int32_t>(lane);
    LINCLASS_UNROLL
    for (Index i = 0; i < Index{kLines}; ++i) {
      TopKeys top = tops[first + i];
      LINCLASS_UNROLL
      for (int v = 0; v < int{kVectors}; ++v)
        top.add((I32(sums[i][v]) & sum_bits) | (classes + v * kKeyLanes));
      tops[first + i] = top;
    }
  }
};

inline void rank_words(const WordScreen& screen, const WordTile& tile, Prefetcher ahead) {
  const Block<const WordPair> weights = screen.weights;
  for (Index row = 0; row < tile.rows; row += kKeyLanes) {
    store(tile.best + row, I32{});
    store(tile.second + row, I32{});
  }
  if (!tile.along_classes) {
    // Each tile reads a little of every line of the weights, so those should be in the first cache.
    const Index block =
        screen.keeps_sums() ? std::max(Index{64}, 4096 / screen.classes) : screen.length;
    for (Index at = 0; at < screen.length; at += block) {
      const Span pairs = piece(at, block, screen.length);
      outer_product(Turned<WordPair>{weights.from(at)}, screen.classes,
                    RightSide<WordPair>{tile.words.from(at)}, tile.rows, pairs.count, ahead,
                    RankAlongRows{tile, ~screen.class_bits, at == 0, pairs.end() == screen.length});
    }
    return;
  }
  TopKeys tops[kKeyLanes];
  for (Index row = 0; row < tile.rows; ++row) tops[row] = {I32{}, I32{}};
  outer_product(Turned<WordPair>{tile.words}, tile.rows, RightSide<WordPair>{weights},
                screen.classes, screen.length, ahead, RankAlongClasses{tops, ~screen.class_bits});
  for (Index row = 0; row < tile.rows; ++row) {
    const TopKeys& top = tops[row];
    const I32 best = across(top.best, Larger{});
    tile.best[row] = best[0];
    tile.second[row] = across(top.best == best ? top.second : top.best, Larger{})[0];
  }
}

}  // namespace
}  // namespace linclass
