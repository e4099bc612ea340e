// Dot products of bytes: each 32-bit lane of `sum` gains the four products in that lane of `row`
// and `weights`. A target defines one of the macros below before it includes this.
#pragma once

namespace linclass {
namespace {

#ifdef LINCLASS_BYTES_AVX512_VNNI

constexpr ByteFormat kByteFormat{127, 128};
LINCLASS_INLINE I32 multiply_add(I32 row, I32 weights, I32 sum) {
  return I32(_mm512_dpbusd_epi32(__m512i(sum), __m512i(row), __m512i(weights)));
}

#elif defined(LINCLASS_BYTES_AVX_VNNI)

constexpr ByteFormat kByteFormat{127, 128};
LINCLASS_INLINE I32 multiply_add(I32 row, I32 weights, I32 sum) {
  return I32(_mm256_dpbusd_avx_epi32(__m256i(sum), __m256i(row), __m256i(weights)));
}

#elif defined(LINCLASS_BYTES_AVX512)

// Pairs of products saturate at 16 bits, so rows get 7: 2 * 127 * 127 < 2^15.
constexpr ByteFormat kByteFormat{63, 64};
LINCLASS_INLINE I32 multiply_add(I32 row, I32 weights, I32 sum) {
  const __m512i pairs = _mm512_maddubs_epi16(__m512i(row), __m512i(weights));
  return I32(_mm512_add_epi32(__m512i(sum), _mm512_madd_epi16(pairs, _mm512_set1_epi16(1))));
}

#elif defined(LINCLASS_BYTES_AVX2)

constexpr ByteFormat kByteFormat{63, 64};  // As for AVX-512 without VNNI.
LINCLASS_INLINE I32 multiply_add(I32 row, I32 weights, I32 sum) {
  const __m256i pairs = _mm256_maddubs_epi16(__m256i(row), __m256i(weights));
  return I32(_mm256_add_epi32(__m256i(sum), _mm256_madd_epi16(pairs, _mm256_set1_epi16(1))));
}

#elif defined(LINCLASS_BYTES_NEON_DOT)

constexpr ByteFormat kByteFormat{127, 0};  // Both sides are signed.
LINCLASS_INLINE I32 multiply_add(I32 row, I32 weights, I32 sum) {
  return vdotq_s32(sum, vreinterpretq_s8_s32(row), vreinterpretq_s8_s32(weights));
}

#endif

}  // namespace
}  // namespace linclass
