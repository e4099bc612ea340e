// The exponential and the logarithm, for the ranges that links need.
#pragma once

#include "simd/lanes.hpp"

namespace linclass {
namespace {

template <class T>
constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;

/// Adding this rounds a small number to an integer, and leaves that in the low bits.
template <class T>
constexpr T kRounder = T(3) * T(IntFor<T>{1} << (kFractionBits<T> - 1));

// ln 2 in two parts. The first has 9 bits or 21, so its product with an exponent is exact.
template <class T>
constexpr T kLn2High = sizeof(T) == 4 ? T(0.693359375) : T(0x1.62e42p-1);
template <class T>
constexpr T kLn2Low = sizeof(T) == 4 ? T(-2.1219444005469057e-4) : T(4.7493250390316726e-7);

constexpr double factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }

/// The sum of Series::at(kFirst + i) * x^i, for i below kCount. Estrin's scheme has short chains.
template <class Series, int kFirst, int kCount, class V>
LINCLASS_INLINE V estrin(V x) {
  if constexpr (kCount == 1) {
    constexpr auto kCoefficient = static_cast<LaneOf<V>>(Series::at(kFirst));
    return splat(kCoefficient);
  } else {
    constexpr int kLow = kCount > 8 ? 8 : kCount > 4 ? 4 : kCount > 2 ? 2 : 1;
    V power = x;
    LINCLASS_UNROLL
    for (int degree = 1; degree < kLow; degree *= 2) power *= power;
    return multiply_add(estrin<Series, kFirst + kLow, kCount - kLow>(x), power,
                        estrin<Series, kFirst, kLow>(x));
  }
}

/// The two leading terms are added last, which keeps the rounding as small as Horner's.
template <class Series, int kDegree, class V>
LINCLASS_INLINE V polynomial(V x) {
  const V rest = multiply_add(estrin<Series, 2, kDegree - 1>(x), x, estrin<Series, 1, 1>(x));
  return multiply_add(rest, x, estrin<Series, 0, 1>(x));
}

struct ExpSeries {
  static constexpr double at(int i) { return 1 / factorial(i); }
};
struct AtanhSeries {
  static constexpr double at(int i) { return 2.0 / (2 * i + 1); }
};

/// e^x for x <= 0, down through the subnormals. e^0 is exactly 1.
template <class V>
LINCLASS_INLINE V exp_nonpositive(V x) {
  using T = LaneOf<V>;
  constexpr T kLowest = sizeof(T) == 4 ? -104 : -746;  // Rounds to zero.
  // With |r| <= ln 2 / 2, the first term left out is below a tenth of a rounding.
  constexpr int kDegree = sizeof(T) == 4 ? 7 : 13;
  constexpr int kLift = 64;  // Keeps the power of two normal until the last product.
  using Bits = Vec<std::make_unsigned_t<IntFor<T>>>;
  const V rounder = splat(kRounder<T> + kLift);
  const V rounded = multiply_add(x, splat(T(1.4426950408889634)), rounder);
  const V n = rounded - rounder;
  const V r = multiply_add(n, splat(-kLn2Low<T>), multiply_add(n, splat(-kLn2High<T>), x));
  // The shift leaves only n + kLift.
  const V lifted = V(Bits(polynomial<ExpSeries, kDegree>(r)) + (Bits(rounded) << kFractionBits<T>));
  return (x > kLowest ? lifted : V{}) * T(0x1p-64);
}

/// ln y, for y that is normal and positive, or zero.
template <class V>
LINCLASS_INLINE V logarithm(V y) {
  using T = LaneOf<V>;
  constexpr int kDegree = sizeof(T) == 4 ? 4 : 10;  // f^2 <= 0.0295
  constexpr IntFor<T> kBinade = IntFor<T>{1} << kFractionBits<T>;
  const Ints<T> exponent =
      (Ints<T>(y) - bit_cast<IntFor<T>>(T(0.7071067811865476))) >> kFractionBits<T>;
  const V m = V(Ints<T>(y) - exponent * kBinade);
  const V n = V(exponent + bit_cast<IntFor<T>>(kRounder<T>)) - kRounder<T>;
  const V f = (m - 1) / (m + 1);
  const V rest = multiply_add(f, polynomial<AtanhSeries, kDegree>(f * f), n * kLn2Low<T>);
  return y > 0 ? multiply_add(n, splat(kLn2High<T>), rest) : splat(-kInfinity<T>);
}

/// ln(1 + s) for s >= -1/2, accurate when s is tiny.
template <class V>
LINCLASS_INLINE V log_one_plus(V s) {
  const V y = 1 + s;
  return logarithm(y) + (s - (y - 1)) / y;
}

}  // namespace
}  // namespace linclass
