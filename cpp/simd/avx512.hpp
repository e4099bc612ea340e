// AVX-512 F, DQ, BW and VL.
#pragma once

namespace linclass {
namespace {
constexpr int kVectorBytes = 64;
constexpr int kRegisters = 32;
constexpr bool kHasFma = true;
}  // namespace
}  // namespace linclass

#include "simd/vector.hpp"

namespace linclass {
namespace {

// The forms with a full mask compile to the plain instructions. GCC 12's plain intrinsics start
// from an undefined vector, and then warn about it.
constexpr __mmask16 kAll16 = 0xffff;
constexpr __mmask8 kAll8 = 0xff;

LINCLASS_INLINE F32 multiply_add(F32 a, F32 b, F32 c) { return _mm512_fmadd_ps(a, b, c); }
LINCLASS_INLINE F64 multiply_add(F64 a, F64 b, F64 c) { return _mm512_fmadd_pd(a, b, c); }
LINCLASS_INLINE F32 larger(F32 a, F32 b) { return _mm512_maskz_max_ps(kAll16, a, b); }
LINCLASS_INLINE F64 larger(F64 a, F64 b) { return _mm512_maskz_max_pd(kAll8, a, b); }
LINCLASS_INLINE F32 smaller(F32 a, F32 b) { return _mm512_maskz_min_ps(kAll16, a, b); }
LINCLASS_INLINE F64 smaller(F64 a, F64 b) { return _mm512_maskz_min_pd(kAll8, a, b); }
LINCLASS_INLINE F32 square_root(F32 v) { return _mm512_maskz_sqrt_ps(kAll16, v); }
LINCLASS_INLINE F64 square_root(F64 v) { return _mm512_maskz_sqrt_pd(kAll8, v); }

LINCLASS_INLINE unsigned not_less(F32 a, F32 b) { return _mm512_cmp_ps_mask(a, b, _CMP_NLT_UQ); }
LINCLASS_INLINE unsigned not_less(F64 a, F64 b) { return _mm512_cmp_pd_mask(a, b, _CMP_NLT_UQ); }

LINCLASS_INLINE unsigned first_lanes(Index count) {
  return _bzhi_u32(~0U, static_cast<unsigned>(count));
}
LINCLASS_INLINE F32 load_first(const float* from, Index count) {
  return _mm512_maskz_loadu_ps(static_cast<__mmask16>(first_lanes(count)), from);
}
LINCLASS_INLINE F64 load_first(const double* from, Index count) {
  return _mm512_maskz_loadu_pd(static_cast<__mmask8>(first_lanes(count)), from);
}
LINCLASS_INLINE void store_first(float* to, F32 v, Index count) {
  _mm512_mask_storeu_ps(to, static_cast<__mmask16>(first_lanes(count)), v);
}
LINCLASS_INLINE void store_first(double* to, F64 v, Index count) {
  _mm512_mask_storeu_pd(to, static_cast<__mmask8>(first_lanes(count)), v);
}

LINCLASS_INLINE F64 load_widened(const float* from) {
  return _mm512_maskz_cvtps_pd(kAll8, _mm256_loadu_ps(from));
}

LINCLASS_INLINE F32 load_float16(const char* from) {
  return _mm512_maskz_cvtph_ps(kAll16,
                               _mm256_loadu_si256(reinterpret_cast<const __m256i_u*>(from)));
}

LINCLASS_INLINE I32 load_bytes(const char* from) {
  return I32(_mm512_maskz_cvtepu8_epi32(kAll16,
                                        _mm_loadu_si128(reinterpret_cast<const __m128i_u*>(from))));
}

LINCLASS_INLINE F32 permute(F32 v, I32 lanes) {
  return _mm512_maskz_permutexvar_ps(kAll16, __m512i(lanes), v);
}
LINCLASS_INLINE F64 permute(F64 v, I64 lanes) {
  return _mm512_maskz_permutexvar_pd(kAll8, __m512i(lanes), v);
}

LINCLASS_INLINE void store_low_bytes(std::uint8_t* to, I32 v) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm512_maskz_cvtepi32_epi8(kAll16, __m512i(v)));
}
LINCLASS_INLINE void store_low_bytes(std::uint8_t* to, I64 v) {
  _mm_storeu_si64(to, _mm512_maskz_cvtepi64_epi8(kAll8, __m512i(v)));
}

}  // namespace
}  // namespace linclass
