// The constants of the rounding-error bound. docs/numerics.md has the whole argument.
//
// For weights w and bias b, let r_c >= |w_cd|, m_d >= |w_cd| / r_c and m_bias >= |b_c| / r_c.
// The size of a row, s = m_bias + sum_d |x_d| m_d, then gives s r_c >= |b_c| + sum_d |x_d w_cd|,
// and a computed score is within error_factor(n) s r_c of the exact one.
#pragma once

#include "core/basics.hpp"

namespace linclass {

template <class T>
inline constexpr T kUnitRoundoff = std::numeric_limits<T>::epsilon() / 2;

/// The floor under s and r_c, which pays for underflow. A term loses at most 2^-150 (float32) to
/// it, and each rounding in a chain of at most 2^13 terms adds 2^-24 kTiny^2 = 2^-124 to the bound.
template <class T>
inline constexpr T kTiny = sizeof(T) == 4 ? T(0x1p-50) : T(0x1p-400);

/// While s r_c is below this, no partial sum, bound or difference of two scores overflows.
template <class T>
inline constexpr T kSafeSize = std::numeric_limits<T>::max() / 16;

/// A bias below this masks its class, as the type's lowest number often does. While s r_c is below
/// kMaskedSafeSize, a quarter of its last place at most, such a score is exactly its bias: unequal
/// ones are in the true order and equal ones stay in doubt, so it can be left out of r_c.
template <class T>
inline constexpr T kMaskingBias = sizeof(T) == 4 ? T(-0x1p90) : T(-0x1p900);
template <class T>
inline constexpr T kMaskedSafeSize = sizeof(T) == 4 ? T(0x1p60) : T(0x1p840);

/// Roundings beside the chain of additions: an integer input or a narrowed weight, a product
/// without FMA, the bias less its threshold (two), adding it, m_d, and four in forming and
/// comparing the bounds themselves.
inline constexpr Index kOtherRoundings = 10;

/// For a term that passes through `chain` additions, with n roundings in all. The score is off by
/// nu / (1 - nu) of the true size, and the computed size is at least 1 - nu of it; up to nu = 1/8,
/// nu (1 + 4 nu) covers both. Past that it is NaN, which proves nothing.
template <class T>
constexpr T error_factor(Index chain) {
  const T nu = static_cast<T>(chain + kOtherRoundings) * kUnitRoundoff<T>;
  return nu <= T(0.125) ? nu * (1 + 4 * nu) : kNaN<T>;
}

}  // namespace linclass
