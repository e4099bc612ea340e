// Any CPU: 128-bit vectors, which the compiler lowers to whatever it has.
#pragma once

namespace linclass {
namespace {
constexpr int kVectorBytes = 16;
constexpr int kRegisters = 16;
constexpr bool kHasFma = false;
}  // namespace
}  // namespace linclass

#include "simd/vector.hpp"
// After the vector types.
#include "simd/lanewise.hpp"

namespace linclass {
namespace {

template <class V>
LINCLASS_INLINE V multiply_add(V a, V b, V c) {
  return a * b + c;
}

LINCLASS_INLINE F32 load_float16(const char* from) {
  F32 v{};
  for (Index i = 0; i < kLanes<float>; ++i) v[i] = read<Float16>(from + 2 * i, false);
  return v;
}

template <class V>
LINCLASS_INLINE unsigned not_less(V a, V b) {
  const auto less = a < b;
  unsigned bits = 0;
  for (int i = 0; i < kLanes<LaneOf<V>>; ++i) bits |= static_cast<unsigned>(less[i] + 1) << i;
  return bits;
}

}  // namespace
}  // namespace linclass
