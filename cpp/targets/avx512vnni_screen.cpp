#ifdef __x86_64__
// clang-format off
#include "simd/region.hpp"

LINCLASS_BEGIN_TARGET(LINCLASS_AVX512_VNNI_FEATURES)
#include "simd/avx512.hpp"
#define LINCLASS_BYTES_AVX512_VNNI
#include "simd/bytes.hpp"
#include "simd/words.hpp"
#include "kernels/screen_product.hpp"
#include "kernels/word_product.hpp"
LINCLASS_END_TARGET
// clang-format on

const linclass::ForBothTypes<linclass::ScreenKernel> linclass::kAvx512VnniScreen =
    screen_kernels(rank_words);
#endif
