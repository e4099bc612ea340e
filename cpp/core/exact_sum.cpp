#include "core/exact_sum.hpp"

#include "core/input.hpp"

namespace linclass {
namespace {

constexpr std::uint64_t kLowHalf = 0xffffffff;

/// (negative ? -1 : 1) * size * 2^exponent
struct Parts {
  std::uint64_t size;
  int exponent;
  bool negative;
};

template <class Number>
Parts parts_of(Number value) {
  if constexpr (std::is_same_v<Number, std::uint64_t>) {
    return {value, 0, false};
  } else if constexpr (std::is_same_v<Number, std::int64_t>) {
    const auto bits = static_cast<std::uint64_t>(value);
    return {value < 0 ? 0 - bits : bits, 0, value < 0};
  } else {
    constexpr std::uint64_t kHiddenBit = std::uint64_t{1} << 52U;
    const auto bits = bit_cast<std::uint64_t>(static_cast<double>(value));
    const auto field = static_cast<int>(bits >> 52U & 0x7ffU);
    return {(bits & (kHiddenBit - 1)) | (field != 0 ? kHiddenBit : 0), std::max(field, 1) - 1075,
            bits >> 63U != 0};
  }
}

}  // namespace

void ExactSum::add_product(const Line& first_element, double factor) {
  const Parts left = with_stored_type(first_element.type, [&](auto stored) {
    return parts_of(read<decltype(stored)>(address_of(first_element), first_element.byte_swapped));
  });
  const Parts right = parts_of(factor);
  if (left.size == 0 || right.size == 0) return;
  for (const int left_shift : {0, kDigitBits}) {
    for (const int right_shift : {0, kDigitBits}) {
      add_shifted((left.size >> left_shift & kLowHalf) * (right.size >> right_shift & kLowHalf),
                  left.exponent + right.exponent + left_shift + right_shift,
                  left.negative != right.negative);
    }
  }
}

void ExactSum::add(double value) {
  const Parts parts = parts_of(value);
  add_shifted(parts.size, parts.exponent, parts.negative);
}

void ExactSum::add_shifted(std::uint64_t size, int exponent, bool negative) {
  const int position = exponent - kLowestExponent;
  const int shift = position % kDigitBits;
  const std::uint64_t above = size >> (kDigitBits - shift);
  std::int64_t* digit = digits_.data() + position / kDigitBits;
  for (const std::uint64_t part : {size << shift & kLowHalf, above & kLowHalf, above >> 32U}) {
    *digit++ += negative ? -static_cast<std::int64_t>(part) : static_cast<std::int64_t>(part);
  }
  // Each addition moves a digit by less than 2^32.
  if (++additions_since_carry_ == 1 << 30) carry();
}

/// Leaves every digit in [0, 2^32), except the top one, which takes the sign.
void ExactSum::carry() {
  for (std::size_t i = 0; i + 1 < digits_.size(); ++i) {
    digits_[i + 1] += digits_[i] >> kDigitBits;
    digits_[i] &= static_cast<std::int64_t>(kLowHalf);
  }
  additions_since_carry_ = 0;
}

Wide ExactSum::total() {
  carry();
  const bool negative = digits_.back() < 0;
  if (negative) {
    for (std::int64_t& digit : digits_) digit = -digit;
    carry();
  }
  std::size_t top = digits_.size() - 1;
  while (top > 2 && digits_[top] == 0) --top;
  double size = 0;
  for (std::size_t i = top - 2; i <= top; ++i)
    size = size * 0x1p-32 + static_cast<double>(digits_[i]);
  return {negative ? -size : size, static_cast<int>(top) * kDigitBits + kLowestExponent};
}

}  // namespace linclass
