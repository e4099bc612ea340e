// Rounds rows to bytes, and measures what that loses.
#pragma once

#include "kernels/exp_log.hpp"

namespace linclass {
namespace {

/// Rows are scaled as if their largest element were at least this, and are unsafe from its inverse
/// on. With weights within kScreenRange, no step of the screen then overflows or underflows.
constexpr float kSmallestRow = 0x1p-60F;
constexpr float kScreenRange = 0x1p40F;

/// One lane for each row. Element d, times its gain, is step * (q_d + e_d) with q_d an integer.
template <class T>
struct Quantised {
  Vec<T> largest;
  Vec<T> step;
  Vec<T> length;    ///< ||q||
  Vec<T> residual;  ///< ||e||, or NaN if the row is not finite.
};

/// Writes q_d + offset for at most one vector of rows. Without kGains, every gain is 1. Each row is
/// scaled as if its largest element were at least its lane of `least`.
template <bool kGains, class T>
Quantised<T> quantise(Block<const T> rows, Index count, Index features, const T* gain, Vec<T> least,
                      ByteFormat format, Block<std::uint8_t> bytes, Prefetcher& prefetcher) {
  using V = Vec<T>;
  const auto gained = [gain](const T* row, Index at, auto fetch) LINCLASS_INLINE_LAMBDA {
    return kGains ? fetch(row) * load(gain + at) : held(fetch(row));
  };
  V largest[kLanes<T>];
  V lengths[kLanes<T>];
  V residuals[kLanes<T>];
  for (Index row = 0; row < count; ++row) {
    const T* from = rows[row];
    V found[2] = {};
    for_each_vector_in_turn<T>(
        features, [&](auto turn, Index at, auto fetch) LINCLASS_INLINE_LAMBDA {
          found[turn] = larger(absolute(gained(from, at, fetch)), found[turn]);
        });
    largest[row] = larger(found[0], found[1]);
  }
  Quantised<T> result;
  result.largest = larger(fold_some(largest, count, Larger{}), least);
  const V scales = static_cast<T>(format.levels) / result.largest;
  result.step = 1 / scales;

  const V rounder = splat(kRounder<T> + static_cast<T>(format.offset));
  Prefetcher ahead = prefetcher;

  for (Index row = 0; row < count; ++row) {
    const V scale = splat(scales[row]);
    const T* from = rows[row];
    std::uint8_t* to = bytes[row];
    V length[2] = {};
    V residual[2] = {};
    for_each_vector_in_turn<T>(
        features, [&](auto turn, Index at, auto fetch) LINCLASS_INLINE_LAMBDA {
          ahead.step();
          const V value = gained(from, at, fetch);
          const V rounded = multiply_add(value, scale, rounder);
          store_low_bytes(to + at, Ints<T>(rounded));
          const V minus_integer = rounder - rounded;
          const V lost = multiply_add(value, scale, minus_integer);
          length[turn] = multiply_add(minus_integer, minus_integer, length[turn]);
          residual[turn] = multiply_add(lost, lost, residual[turn]);
        });
    lengths[row] = length[0] + length[1];
    residuals[row] = residual[0] + residual[1];
  }
  prefetcher = ahead;
  result.length = square_root(fold_some(lengths, count, Add{}));
  result.residual = square_root(fold_some(residuals, count, Add{}));
  return result;
}

}  // namespace
}  // namespace linclass
