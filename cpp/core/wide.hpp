#pragma once

#include <cmath>
#include <limits>

namespace linclass {

/// significand * 2^exponent: a double that neither overflows nor underflows.
struct Wide {
  double significand = 0;
  int exponent = 0;

  /// The same number with a significand in [0.5, 1), unless it is zero or infinite.
  [[nodiscard]] Wide normalised() const {
    int shift = 0;
    const double fraction = std::frexp(significand, &shift);
    return {fraction, std::isfinite(fraction) ? exponent + shift : 0};
  }

  /// The nearest T, except that only zero becomes zero: the sign always survives.
  template <class T>
  [[nodiscard]] T to() const {
    const auto value =
        static_cast<T>(exponent == 0 ? significand : std::ldexp(significand, exponent));
    if (value != 0) return value;
    if (significand == 0) return 0;
    return significand > 0 ? std::numeric_limits<T>::denorm_min()
                           : -std::numeric_limits<T>::denorm_min();
  }
};

inline Wide operator/(Wide top, Wide bottom) {
  const double plain = top.significand / bottom.significand;
  if (std::isnormal(plain)) return {plain, top.exponent - bottom.exponent};
  top = top.normalised();
  bottom = bottom.normalised();
  return {top.significand / bottom.significand, top.exponent - bottom.exponent};
}

/// For numbers that are not negative.
inline bool operator<(Wide left, Wide right) {
  if (left.exponent == right.exponent) return left.significand < right.significand;
  return (left / right).to<double>() < 1;
}

}  // namespace linclass
