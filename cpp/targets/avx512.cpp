#ifdef __x86_64__
// clang-format off
#include "simd/region.hpp"

LINCLASS_BEGIN_TARGET(LINCLASS_AVX512_FEATURES)
#include "simd/avx512.hpp"
#include "kernels/all.hpp"
LINCLASS_END_TARGET
// clang-format on

const linclass::ForBothTypes<linclass::Kernels> linclass::kAvx512Kernels = kKernels;
#endif
