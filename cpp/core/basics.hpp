// Index arithmetic and compiler hints shared by the core and the kernels.
#pragma once

#include <algorithm>
#include <cstring>
#include <limits>

#include "linclass/types.hpp"

#define LINCLASS_INLINE inline __attribute__((always_inline))
#define LINCLASS_INLINE_LAMBDA __attribute__((always_inline))
#define LINCLASS_NOINLINE __attribute__((noinline))
#define LINCLASS_UNROLL _Pragma("GCC unroll 16")

namespace linclass {

inline constexpr Index kCacheLine = 64;

template <class T>
inline constexpr T kInfinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T kNaN = std::numeric_limits<T>::quiet_NaN();
template <class T>
inline constexpr Index kSizeOf = sizeof(T);

/// For counts that are not negative, which makes it a shift when the step is a power of two.
constexpr Index divide_up(Index count, Index step) {
  return static_cast<Index>(static_cast<std::uint64_t>(count + step - 1) /
                            static_cast<std::uint64_t>(step));
}
constexpr Index round_up(Index count, Index step) { return divide_up(count, step) * step; }

/// A count rounded up to whole cache lines, and so to whole vectors on every target.
template <class T>
constexpr Index padded(Index count) {
  constexpr Index kMask = kCacheLine / kSizeOf<T> - 1;
  return (count + kMask) & ~kMask;
}

struct Span {
  Index first;
  Index count;

  [[nodiscard]] constexpr Index end() const { return first + count; }
};

/// The piece of at most `step` items that starts at `first` and stops at `end`.
constexpr Span piece(Index first, Index step, Index end) {
  return {first, std::min(step, end - first)};
}

/// Contiguous lines, `stride` elements apart.
template <class T>
struct Block {
  T* data;
  Index stride;

  constexpr T* operator[](Index line) const { return data + line * stride; }
  [[nodiscard]] constexpr Block from(Index line, Index offset = 0) const {
    return {(*this)[line] + offset, stride};
  }
  constexpr operator Block<const T>() const { return {data, stride}; }
};

template <class To, class From>
LINCLASS_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

}  // namespace linclass
