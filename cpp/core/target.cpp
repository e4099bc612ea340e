#include "core/target.hpp"

#include <cstring>

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace linclass {
namespace {

bool always() { return true; }

#ifdef __x86_64__

struct CpuFeatures {
  bool avx2 = false;
  bool avx_vnni = false;
  bool avx512 = false;
  bool avx512_vnni = false;
};

bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

CpuFeatures detect_features() {
  CpuFeatures found;
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  __get_cpuid(1, &eax, &ebx, &ecx, &edx);
  if (!has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) return found;

  // The operating system must also save the registers: XMM and YMM, then the masks and ZMM.
  unsigned saved_state = 0;
  asm volatile("xgetbv" : "=a"(saved_state), "=d"(edx) : "c"(0));
  if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) == 0) return found;
  found.avx2 = has_all(saved_state, 0x6) && has_all(ebx, bit_AVX2 | bit_BMI | bit_BMI2);
  found.avx512 = found.avx2 && has_all(saved_state, 0xe0) &&
                 has_all(ebx, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL);
  found.avx512_vnni = found.avx512 && has_all(ecx, bit_AVX512VNNI);
  if (eax >= 1) {
    __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx);
    found.avx_vnni = found.avx2 && has_all(eax, bit_AVXVNNI);
  }
  return found;
}

const CpuFeatures& cpu() {
  static const CpuFeatures features = detect_features();
  return features;
}

#elif defined(__aarch64__)

bool has_dot_product() {
#ifdef __ARM_FEATURE_DOTPROD
  return true;
#elif defined(__linux__)
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

#endif

constexpr Target kTargets[] = {
#ifdef __x86_64__
    {"avx512vnni", [] { return cpu().avx512_vnni; }, &kAvx512Kernels, &kAvx512VnniScreen},
    {"avx512", [] { return cpu().avx512; }, &kAvx512Kernels, &kAvx512Screen},
    {"avxvnni", [] { return cpu().avx_vnni; }, &kAvx2Kernels, &kAvxVnniScreen},
    {"avx2", [] { return cpu().avx2; }, &kAvx2Kernels, &kAvx2Screen},
#elif defined(__aarch64__)
    {"neondot", has_dot_product, &kNeonKernels, &kNeonDotScreen},
    {"neon", always, &kNeonKernels, nullptr},
#endif
    {"baseline", always, &kBaselineKernels, nullptr},
};

}  // namespace

const Target* available_target(int position) {
  for (const Target& target : kTargets) {
    if (target.is_supported() && position-- == 0) return &target;
  }
  return nullptr;
}

const Target* find_target(const char* name) {
  for (const Target& target : kTargets) {
    if (target.is_supported() && std::strcmp(target.name, name) == 0) return &target;
  }
  return nullptr;
}

}  // namespace linclass
