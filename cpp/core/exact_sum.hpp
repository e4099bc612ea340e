#pragma once

#include <array>
#include <cstdint>

#include "core/wide.hpp"
#include "linclass/types.hpp"

namespace linclass {

/// A sum of products without any rounding, in integer arithmetic. It is the last resort, for
/// what the vector code cannot hold: overflow, underflow and integers above 2^53.
class ExactSum {
 public:
  /// Both numbers must be finite.
  void add_product(const Line& first_element, double factor);
  void add(double value);

  /// The sum with its exact sign, and a relative error below 2^-51.
  [[nodiscard]] Wide total();

 private:
  static constexpr int kDigitBits = 32;
  static constexpr int kLowestExponent = -2 * 1074;
  // Products stay below 2^2048, and there are fewer than 2^64 of them.
  static constexpr int kDigits = (2048 + 64 - kLowestExponent) / kDigitBits + 3;

  void add_shifted(std::uint64_t size, int exponent, bool negative);
  void carry();

  std::array<std::int64_t, kDigits> digits_{};
  int additions_since_carry_ = 0;
};

}  // namespace linclass
