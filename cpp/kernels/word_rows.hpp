// Rounds rows to words, each row scaled to the same length, and stores them pair by pair.
#pragma once

#include "kernels/exp_log.hpp"
#include "kernels/load.hpp"

namespace linclass {
namespace {

constexpr int kRowLanes = kLanes<float>;
constexpr int kVectorsInLine = kCacheLine / kVectorBytes;

/// The length of a scaled row, and the most that rounding can make of it.
constexpr float kWordRowLength = 32000;
constexpr double kLongestWordRow = 32160;

/// The low half of each lane is the nearest integer.
LINCLASS_INLINE Vec<WordPair> to_word(F32 value, F32 scale) {
  return Vec<WordPair>(multiply_add(value, scale, splat(kRounder<float>)));
}

LINCLASS_INLINE Vec<WordPair> to_pair(Vec<WordPair> low, Vec<WordPair> high) {
  return (low & 0xffffU) | high << 16U;
}

/// A vector of rows on its way to words. Feature j is paired with feature j + second_half(). If
/// some are there twice, the bias takes the place of the first.
template <bool kGains>
struct WordRounder {
  const WordScreen& screen;
  Block<WordPair> words;
  float* lengths;

  template <class Gain>
  LINCLASS_INLINE static F32 gained(F32 value, Gain gain) {
    return kGains ? value * gain() : held(value);
  }

  /// Rows that are not finite keep a length that says so.
  [[nodiscard]] LINCLASS_INLINE F32 scales(F32 squares) const {
    const F32 length = larger(splat(screen.bias_feature), square_root(squares));
    store(lengths, length);
    return kWordRowLength / length;
  }

  LINCLASS_INLINE void add_bias(F32 scale) const {
    WordPair* line = words[screen.bias_pair()];
    const Vec<WordPair> low = screen.bias_pair() == 0 ? load(line) : Vec<WordPair>{};
    store(line, to_pair(low, to_word(splat(screen.bias_feature), scale)));
  }

  LINCLASS_INLINE void from_columns(Block<const float> columns) const {
    const float* gain = screen.feature_gain;
    const auto column = [&](Index d) LINCLASS_INLINE_LAMBDA {
      return gained(load(columns[d]), [&] { return gain[d]; });
    };
    const Index half = screen.second_half();
    const Index pairs = screen.features - half;
    F32 squares[2] = {};
    for (Index d = half; d < pairs; ++d)
      squares[0] = multiply_add(column(d), column(d), squares[0]);
    for (Index d = 0; d < half; ++d) {
      const F32 low = column(d);
      const F32 high = column(pairs + d);
      squares[0] = multiply_add(low, low, squares[0]);
      squares[1] = multiply_add(high, high, squares[1]);
    }
    const F32 scale = scales(squares[0] + squares[1]);
    const Block<WordPair> to = words;
    for (Index d = 0; d < pairs; ++d)
      store(to[d], to_pair(to_word(column(d), scale), to_word(column(half + d), scale)));
    add_bias(scale);
  }

  /// The last row fills the vector.
  LINCLASS_INLINE void from_rows(Block<const float> rows, Index count, Prefetcher& ahead) const {
    const float* gain = screen.feature_gain;
    const auto for_each_row = [&](const float* row, auto visit) LINCLASS_INLINE_LAMBDA {
      LINCLASS_UNROLL
      for (int i = 0; i < kRowLanes; ++i) {
        visit(i, row);
        row = stepped(row, i + 1 < count ? rows.stride : 0);
      }
    };
    F32 squares[kRowLanes] = {};
    for_each_vector<float>(screen.features, [&](Index at, auto fetch) LINCLASS_INLINE_LAMBDA {
      const F32 gains = kGains ? fetch(gain) : F32{};
      for_each_row(rows.data + at, [&](int i, const float* row) LINCLASS_INLINE_LAMBDA {
        if (i % (2 * kVectorsInLine) == 0) ahead.step();
        const F32 value = gained(fetch(row - at), [&] { return gains; });
        squares[i] = multiply_add(value, value, squares[i]);
      });
    });
    const F32 scale = scales(fold<kRowLanes>(squares, Add{}));
    float row_scale[kRowLanes];
    store(row_scale, scale);

    const Index half = screen.second_half();
    WordPair* to = words.data;
    const Index stride = words.stride;
    for_each_vector<float>(
        screen.features - half, [&](Index at, auto fetch) LINCLASS_INLINE_LAMBDA {
          const F32 low_gains = kGains ? fetch(gain) : F32{};
          const F32 high_gains = kGains ? fetch(gain + half) : F32{};
          F32 square[kRowLanes];  // GCC takes three instructions to shuffle integers this way.
          for_each_row(rows.data + at, [&](int i, const float* row) LINCLASS_INLINE_LAMBDA {
            if (i % kVectorsInLine == 0) ahead.step();
            const F32 low = gained(fetch(row - at), [&] { return low_gains; });
            const F32 high = gained(fetch(row - at + half), [&] { return high_gains; });
            square[i] =
                F32(to_pair(to_word(low, splat(row_scale[i])), to_word(high, splat(row_scale[i]))));
          });
          transpose<Unzip, kRowLanes>(square);
          LINCLASS_UNROLL
          for (int i = 0; i < kRowLanes; ++i, to = stepped(to, stride))
            store(to, Vec<WordPair>(square[i]));
        });
    add_bias(scale);
  }
};

/// Writes the words and the length of each row. Returns what prefetches the rest of the next rows
/// in `later_steps` steps.
template <bool kGains>
LINCLASS_NOINLINE Prefetcher round_to_words(const WordScreen& screen, const Input& input, Span rows,
                                            const WordScratch& scratch, Block<WordPair> words,
                                            Index later_steps) {
  const Span features{0, screen.features};
  const auto rounder = [&](Index first) LINCLASS_INLINE_LAMBDA {
    return WordRounder<kGains>{screen, words.from(0, first), scratch.lengths + first};
  };
  const Index cache_lines = rows.count * features.count / kRowLanes / kVectorsInLine;
  Prefetcher ahead = following_rows(input, rows, cache_lines + later_steps);
  if (rounds_by_columns(input, kRowLanes)) {
    const Block<const float> columns = load_columns(input, rows, features, scratch.block, ahead);
    for (Index first = 0; first < rows.count; first += kRowLanes)
      rounder(first).from_columns(columns.from(0, first));
    return ahead;
  }
  Prefetcher in_registers = ahead;
  for (Index first = 0; first < rows.count; first += kRowLanes) {
    const Span part = piece(rows.first + first, kRowLanes, rows.end());
    const Block<const float> block = rows_as_stored(input, part, features, scratch.block);
    if (part.count == kRowLanes) {
      rounder(first).from_rows(block, kRowLanes, in_registers);
    } else {
      rounder(first).from_rows(block, part.count, in_registers);
    }
  }
  return in_registers;
}

}  // namespace
}  // namespace linclass
