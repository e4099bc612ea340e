// Compiles the code between two marks for one instruction set.
//
// Everything inside has internal linkage, and everything shared is included here, before it. So
// the linker can never hand an older CPU a copy of an inline function built for a newer one.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <type_traits>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "core/bounds.hpp"
#include "core/exact_sum.hpp"
#include "core/input.hpp"
#include "core/target.hpp"

#define LINCLASS_PRAGMA(text) _Pragma(#text)

#ifdef __clang__
#define LINCLASS_BEGIN_TARGET(features) \
  LINCLASS_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define LINCLASS_END_TARGET LINCLASS_PRAGMA(clang attribute pop)
#else
#define LINCLASS_BEGIN_TARGET(features) \
  LINCLASS_PRAGMA(GCC push_options) LINCLASS_PRAGMA(GCC target(features))
#define LINCLASS_END_TARGET LINCLASS_PRAGMA(GCC pop_options)
#endif

#define LINCLASS_AVX2_FEATURES "avx2,fma,f16c,bmi,bmi2"
#define LINCLASS_AVX512_FEATURES "avx2,fma,f16c,bmi,bmi2,avx512f,avx512dq,avx512bw,avx512vl"
#define LINCLASS_AVX_VNNI_FEATURES "avx2,fma,f16c,bmi,bmi2,avxvnni"
#define LINCLASS_AVX512_VNNI_FEATURES \
  "avx2,fma,f16c,bmi,bmi2,avx512f,avx512dq,avx512bw,avx512vl,avx512vnni"
#ifdef __clang__
#define LINCLASS_NEON_DOT_FEATURES "dotprod"
#else
#define LINCLASS_NEON_DOT_FEATURES "arch=armv8.2-a+dotprod"
#endif
