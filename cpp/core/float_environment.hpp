#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#elif !defined(__aarch64__)
#include <cfenv>
#endif

namespace linclass {

/// While it lives, this thread rounds to nearest, keeps subnormals and does not trap. Every error
/// bound assumes that, and any library in the process may have switched on flush-to-zero.
class StandardFloats {
 public:
  StandardFloats(const StandardFloats&) = delete;
  StandardFloats& operator=(const StandardFloats&) = delete;

#if defined(__x86_64__) || defined(__aarch64__)
  StandardFloats() : saved_(control()) {
    if (is_unusual()) set_control(kStandard);
  }
  ~StandardFloats() {
    if (is_unusual()) set_control(saved_);
  }

 private:
#ifdef __x86_64__
  static constexpr std::uint64_t kStandard = 0x1f80;  // MXCSR with every exception masked
  static constexpr std::uint64_t kStickyFlags = 0x3f;
  static std::uint64_t control() { return _mm_getcsr(); }
  static void set_control(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#else
  static constexpr std::uint64_t kStandard = 0;  // FPCR; the flags are in another register
  static constexpr std::uint64_t kStickyFlags = 0;
  static std::uint64_t control() {
    std::uint64_t bits = 0;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void set_control(std::uint64_t bits) {
    asm volatile("msr fpcr, %0" ::"r"(bits) : "memory");
  }
#endif
  [[nodiscard]] bool is_unusual() const { return (saved_ & ~kStickyFlags) != kStandard; }

  std::uint64_t saved_;
#else
  StandardFloats() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~StandardFloats() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

}  // namespace linclass
