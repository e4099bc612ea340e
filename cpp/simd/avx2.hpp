// AVX2 with FMA.
#pragma once

namespace linclass {
namespace {
constexpr int kVectorBytes = 32;
constexpr int kRegisters = 16;
constexpr bool kHasFma = true;
}  // namespace
}  // namespace linclass

#include "simd/vector.hpp"

namespace linclass {
namespace {

LINCLASS_INLINE F32 multiply_add(F32 a, F32 b, F32 c) { return _mm256_fmadd_ps(a, b, c); }
LINCLASS_INLINE F64 multiply_add(F64 a, F64 b, F64 c) { return _mm256_fmadd_pd(a, b, c); }
LINCLASS_INLINE F32 larger(F32 a, F32 b) { return _mm256_max_ps(a, b); }
LINCLASS_INLINE F64 larger(F64 a, F64 b) { return _mm256_max_pd(a, b); }
LINCLASS_INLINE F32 smaller(F32 a, F32 b) { return _mm256_min_ps(a, b); }
LINCLASS_INLINE F64 smaller(F64 a, F64 b) { return _mm256_min_pd(a, b); }
LINCLASS_INLINE F32 square_root(F32 v) { return _mm256_sqrt_ps(v); }
LINCLASS_INLINE F64 square_root(F64 v) { return _mm256_sqrt_pd(v); }

LINCLASS_INLINE unsigned not_less(F32 a, F32 b) {
  return static_cast<unsigned>(_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_NLT_UQ)));
}
LINCLASS_INLINE unsigned not_less(F64 a, F64 b) {
  return static_cast<unsigned>(_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_NLT_UQ)));
}

template <class T>
LINCLASS_INLINE __m256i first_lanes(Index count) {
  return __m256i(lane_numbers<T>() < static_cast<IntFor<T>>(count));
}
LINCLASS_INLINE F32 load_first(const float* from, Index count) {
  return _mm256_maskload_ps(from, first_lanes<float>(count));
}
LINCLASS_INLINE F64 load_first(const double* from, Index count) {
  return _mm256_maskload_pd(from, first_lanes<double>(count));
}
LINCLASS_INLINE void store_first(float* to, F32 v, Index count) {
  _mm256_maskstore_ps(to, first_lanes<float>(count), v);
}
LINCLASS_INLINE void store_first(double* to, F64 v, Index count) {
  _mm256_maskstore_pd(to, first_lanes<double>(count), v);
}

template <class T>
LINCLASS_INLINE Vec<T> load_halves(const T* low, const T* high) {
  return Vec<T>(_mm256_loadu2_m128(reinterpret_cast<const float*>(high),
                                   reinterpret_cast<const float*>(low)));
}

LINCLASS_INLINE F64 load_widened(const float* from) { return _mm256_cvtps_pd(_mm_loadu_ps(from)); }

LINCLASS_INLINE F32 load_float16(const char* from) {
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i_u*>(from)));
}

LINCLASS_INLINE I32 load_bytes(const char* from) {
  return I32(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
}

LINCLASS_INLINE F32 permute(F32 v, I32 lanes) {
  return _mm256_permutevar8x32_ps(v, __m256i(lanes));
}
LINCLASS_INLINE F64 permute(F64 v, I64 lanes) {
  const I64 halves = lanes << 1 | lanes << 33 | std::int64_t{1} << 32;
  return F64(permute(F32(v), I32(halves)));
}

LINCLASS_INLINE void store_low_bytes(std::uint8_t* to, I32 v) {
  const __m256i packed = _mm256_shuffle_epi8(__m256i(v), _mm256_set1_epi32(0x0c080400));
  _mm_storeu_si64(
      to, _mm_unpacklo_epi32(_mm256_castsi256_si128(packed), _mm256_extracti128_si256(packed, 1)));
}
LINCLASS_INLINE void store_low_bytes(std::uint8_t* to, I64 v) {
  const __m256i packed = _mm256_shuffle_epi8(__m256i(v), _mm256_set1_epi16(0x0800));
  const int bytes = _mm_cvtsi128_si32(
      _mm_unpacklo_epi16(_mm256_castsi256_si128(packed), _mm256_extracti128_si256(packed, 1)));
  std::memcpy(to, &bytes, sizeof bytes);
}

}  // namespace
}  // namespace linclass
