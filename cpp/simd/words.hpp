// Dot products of 16-bit integers: each 32-bit lane of `sum` gains the two products in that lane of
// `a` and `b`. It follows bytes.hpp, under the same macros.
#pragma once

namespace linclass {
namespace {

using Words = Vec<WordPair>;

#ifdef LINCLASS_BYTES_AVX512_VNNI

LINCLASS_INLINE Words multiply_add(Words a, Words b, Words sum) {
  return Words(_mm512_dpwssd_epi32(__m512i(sum), __m512i(a), __m512i(b)));
}

#elif defined(LINCLASS_BYTES_AVX_VNNI)

LINCLASS_INLINE Words multiply_add(Words a, Words b, Words sum) {
  return Words(_mm256_dpwssd_avx_epi32(__m256i(sum), __m256i(a), __m256i(b)));
}

#elif defined(LINCLASS_BYTES_AVX512)

LINCLASS_INLINE Words multiply_add(Words a, Words b, Words sum) {
  return sum + Words(_mm512_madd_epi16(__m512i(a), __m512i(b)));
}

#elif defined(LINCLASS_BYTES_AVX2)

LINCLASS_INLINE Words multiply_add(Words a, Words b, Words sum) {
  return sum + Words(_mm256_madd_epi16(__m256i(a), __m256i(b)));
}

#endif

}  // namespace
}  // namespace linclass
