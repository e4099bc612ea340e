// AArch64 Advanced SIMD.
#pragma once

namespace linclass {
namespace {
constexpr int kVectorBytes = 16;
constexpr int kRegisters = 32;
constexpr bool kHasFma = true;
}  // namespace
}  // namespace linclass

#include "simd/vector.hpp"
// After the vector types.
#include "simd/lanewise.hpp"

namespace linclass {
namespace {

LINCLASS_INLINE F32 multiply_add(F32 a, F32 b, F32 c) { return vfmaq_f32(c, a, b); }
LINCLASS_INLINE F64 multiply_add(F64 a, F64 b, F64 c) { return vfmaq_f64(c, a, b); }

LINCLASS_INLINE F32 load_float16(const char* from) {
  return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(reinterpret_cast<const std::uint8_t*>(from))));
}

LINCLASS_INLINE unsigned not_less(F32 a, F32 b) {
  return vaddvq_u32(vbicq_u32(uint32x4_t{1, 2, 4, 8}, vcltq_f32(a, b)));
}
LINCLASS_INLINE unsigned not_less(F64 a, F64 b) {
  return static_cast<unsigned>(vaddvq_u64(vbicq_u64(uint64x2_t{1, 2}, vcltq_f64(a, b))));
}

}  // namespace
}  // namespace linclass
