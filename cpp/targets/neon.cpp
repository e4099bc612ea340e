#ifdef __aarch64__
// clang-format off
#include "simd/region.hpp"

#include "simd/neon.hpp"
#include "kernels/all.hpp"
// clang-format on

const linclass::ForBothTypes<linclass::Kernels> linclass::kNeonKernels = kKernels;
#endif
