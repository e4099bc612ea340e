#ifdef __aarch64__
// clang-format off
#include "simd/region.hpp"

LINCLASS_BEGIN_TARGET(LINCLASS_NEON_DOT_FEATURES)
#include "simd/neon.hpp"
#define LINCLASS_BYTES_NEON_DOT
#include "simd/bytes.hpp"
#include "kernels/screen_product.hpp"
LINCLASS_END_TARGET
// clang-format on

const linclass::ForBothTypes<linclass::ScreenKernel> linclass::kNeonDotScreen =
    screen_kernels(nullptr);
#endif
