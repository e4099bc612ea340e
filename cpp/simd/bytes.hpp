// Dot products of bytes: each 32-bit lane of `sum` gains the four products in that lane of `row`
// and `weights`. A target defines one of the macros below before it includes this.
//
// Without an instruction for that, each half of a lane gains two of the products. After
// kByteFormat.partial_steps of those at most, `completed` must join the halves.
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

constexpr ByteFormat kByteFormat = kWithoutDotProducts;
LINCLASS_INLINE I32 multiply_add(I32 row, I32 weights, I32 sum) {
  return I32(_mm512_add_epi16(__m512i(sum), _mm512_maddubs_epi16(__m512i(row), __m512i(weights))));
}
LINCLASS_INLINE I32 completed(I32 sum) {
  return I32(_mm512_madd_epi16(__m512i(sum), _mm512_set1_epi16(1)));
}

#elif defined(LINCLASS_BYTES_AVX2)

constexpr ByteFormat kByteFormat = kWithoutDotProducts;
LINCLASS_INLINE I32 multiply_add(I32 row, I32 weights, I32 sum) {
  return I32(_mm256_add_epi16(__m256i(sum), _mm256_maddubs_epi16(__m256i(row), __m256i(weights))));
}
LINCLASS_INLINE I32 completed(I32 sum) {
  return I32(_mm256_madd_epi16(__m256i(sum), _mm256_set1_epi16(1)));
}

#elif defined(LINCLASS_BYTES_NEON_DOT)

constexpr ByteFormat kByteFormat{127, 0};  // Both sides are signed.
LINCLASS_INLINE I32 multiply_add(I32 row, I32 weights, I32 sum) {
  return vdotq_s32(sum, vreinterpretq_s8_s32(row), vreinterpretq_s8_s32(weights));
}

#endif

template <>
constexpr int kPartialSteps<std::int32_t> = kByteFormat.partial_steps;

}  // namespace
}  // namespace linclass
