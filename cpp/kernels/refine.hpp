// Sums over a run of terms in float64: with a bound, and without any rounding.
#pragma once

#include "simd/lanes.hpp"

namespace linclass {
namespace {

constexpr int kWideLanes = kLanes<double>;

LINCLASS_INLINE F64 load_wide(const double* from, Index count) { return load_up_to(from, count); }
LINCLASS_INLINE F64 load_wide(const float* from, Index count) {
  if (count >= kWideLanes) return load_widened(from);
  float first[kLanes<float>];
  store(first, load_first(from, count));
  return load_widened(first);
}

/// Calls body(parity, fetch) for each float64 vector of a run, where fetch(pointer) loads it from
/// any line. Parity alternates, so that a body can keep two chains of sums.
template <class Body>
LINCLASS_INLINE void for_each_wide(Index length, Body body) {
  const auto visit = [&](auto parity, Index at, Index count) LINCLASS_INLINE_LAMBDA {
    body(parity,
         [&](const auto* line) LINCLASS_INLINE_LAMBDA { return load_wide(line + at, count); });
  };
  Index at = 0;
  for (; at + 2 * kWideLanes <= length; at += 2 * kWideLanes) {
    visit(Constant<0>{}, at, kWideLanes);
    visit(Constant<1>{}, at + kWideLanes, kWideLanes);
  }
  for (; at < length; at += kWideLanes) visit(Constant<0>{}, at, length - at);
}

template <int kCount, class T>
LINCLASS_INLINE void add_wide_dots(const T* x, const T* const* weights, Index length,
                                   double* totals) {
  F64 sums[kCount][2] = {};
  for_each_wide(length, [&](auto parity, auto fetch) LINCLASS_INLINE_LAMBDA {
    const F64 left = held(fetch(x));
    LINCLASS_UNROLL
    for (int i = 0; i < kCount; ++i) {
      sums[i][parity] = multiply_add(left, fetch(weights[i]), sums[i][parity]);
    }
  });
  LINCLASS_UNROLL
  for (int i = 0; i < kCount; ++i) totals[i] += across(sums[i][0] + sums[i][1], Add{})[0];
}

/// The same in the precision of T, for when only the order of the results matters.
template <int kCount, class T>
LINCLASS_INLINE void add_narrow_dots(const T* x, const T* const* weights, Index length,
                                     double* totals) {
  Vec<T> sums[kCount][2] = {};
  for_each_vector_in_turn<T>(
      length, [&](auto turn, Index /*at*/, auto fetch) LINCLASS_INLINE_LAMBDA {
        const Vec<T> left = held(fetch(x));
        LINCLASS_UNROLL
        for (int i = 0; i < kCount; ++i)
          sums[i][turn] = multiply_add(left, fetch(weights[i]), sums[i][turn]);
      });
  LINCLASS_UNROLL
  for (int i = 0; i < kCount; ++i) totals[i] += across(sums[i][0] + sums[i][1], Add{})[0];
}

/// The leading 26 bits, by Veltkamp's split.
LINCLASS_INLINE F64 high_half(F64 value) {
  const F64 scaled = value * (0x1p27 + 1);
  return scaled - (scaled - value);
}

/// x * w - product, exactly, unless the product is near underflow or overflow.
LINCLASS_INLINE F64 product_error(F64 x, F64 w, F64 product) {
  if constexpr (kHasFma) return multiply_add(x, w, -product);
  const F64 x_high = high_half(x);
  const F64 w_high = high_half(w);
  const F64 x_low = x - x_high;
  const F64 w_low = w - w_high;
  return x_high * w_high - product + x_high * w_low + x_low * w_high + x_low * w_low;
}

/// Sums products of T without rounding, by error-free extraction (Rump, Ogita and Oishi).
///
/// A level holds 1.5 * 2^e plus its share, and stays within that binade, so it takes from a term
/// the multiples of its last place exactly and passes on the rest: at most half that place. The
/// next level is scaled to hold 4n such rests. What the last level passes on is only bounded.
template <class T>
class LevelledSum {
 public:
  /// The sizes for which every level is a normal number.
  static bool can_hold(double size) { return size > 0x1p-810 && size < 0x1p1000; }

  /// For at most `terms` terms whose sizes add up to about `size` at most.
  LINCLASS_INLINE LevelledSum(double size, Index terms) {
    const int term_bits = 64 - __builtin_clzll(static_cast<std::uint64_t>(terms));
    auto exponent = static_cast<std::int64_t>(bit_cast<std::uint64_t>(size) >> 52U) + 3;
    LINCLASS_UNROLL
    for (int i = 0; i < kLevels; ++i, exponent -= 52 - 2 - term_bits) {
      start_[i] = bit_cast<double>(exponent << 52U | std::int64_t{1} << 51U);
      level_[i] = splat(start_[i]);
    }
  }

  LINCLASS_INLINE void add(F64 terms) { lost_ += absolute(extract<0, 2>(terms)); }

  LINCLASS_INLINE void add_product(F64 x, F64 w) {
    const F64 product = x * w;  // Exact for float32 factors.
    add(product);
    if constexpr (std::is_same_v<T, double>) {
      lost_ += absolute(extract<1, kLevels>(product_error(x, w, product)));
      // Below this, the error of a product may itself be rounded.
      const F64 risky = splat(0x1p-900);
      const F64 both_nonzero = smaller(absolute(x), absolute(w)) > 0 ? risky : F64{};
      lost_ += absolute(product) < risky ? both_nonzero : F64{};
    }
  }

  /// False if what was lost could change the sign, or the first 30 bits.
  LINCLASS_INLINE bool total(double& sum) const {
    // Each level's sum is exact. Adding them can round only once it dwarfs all later levels.
    sum = 0;
    LINCLASS_UNROLL
    for (int i = 0; i < kLevels; ++i) sum += across(level_[i] - start_[i], Add{})[0];
    const double lost = across(lost_, Add{})[0];
    return lost == 0 || lost * 0x1p30 < std::abs(sum);
  }

 private:
  static constexpr int kLevels = std::is_same_v<T, double> ? 4 : 2;

  template <int kFirst, int kEnd>
  LINCLASS_INLINE F64 extract(F64 terms) {
    LINCLASS_UNROLL
    for (int i = kFirst; i < kEnd; ++i) {
      const F64 next = level_[i] + terms;
      terms -= next - level_[i];
      level_[i] = next;
    }
    return terms;
  }

  double start_[kLevels];
  F64 level_[kLevels];
  F64 lost_{};
};

}  // namespace
}  // namespace linclass
