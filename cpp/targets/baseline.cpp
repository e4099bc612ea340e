// clang-format off
#include "simd/region.hpp"

#include "simd/baseline.hpp"
#include "kernels/all.hpp"
// clang-format on

const linclass::ForBothTypes<linclass::Kernels> linclass::kBaselineKernels = kKernels;
