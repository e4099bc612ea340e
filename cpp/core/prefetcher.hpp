#pragma once

#include <cstdint>

#include "core/basics.hpp"

namespace linclass {

/// Walks over memory that is needed next, a little at each step of a loop, so that fetching it
/// overlaps with arithmetic. It only hints, so it may point anywhere.
class Prefetcher {
 public:
  Prefetcher() = default;

  /// Covers `bytes` from `start + offset` in `steps` steps, or as many as go without a gap.
  Prefetcher(const void* start, Index offset, Index bytes, Index steps)
      : at_(reinterpret_cast<std::uintptr_t>(start) + static_cast<std::uintptr_t>(offset)),
        stride_(static_cast<std::uintptr_t>(std::min(kCacheLine, divide_up(bytes, steps)))) {}

  [[nodiscard]] bool is_idle() const { return stride_ == 0; }

  LINCLASS_INLINE void step() {
    __builtin_prefetch(reinterpret_cast<const void*>(at_));  // NOLINT(*-no-int-to-ptr)
    at_ += stride_;
    asm("" : "+r"(at_));  // One register, however often a loop is unrolled.
  }

 private:
  // An idle one points at mapped memory, since a hint at a missing page costs a page walk.
  static constexpr char kIdle = 0;
  std::uintptr_t at_ = reinterpret_cast<std::uintptr_t>(&kIdle);
  std::uintptr_t stride_ = 0;
};

LINCLASS_INLINE void prefetch(const void* base, Index bytes_ahead) {
  const auto at = reinterpret_cast<std::uintptr_t>(base) + static_cast<std::uintptr_t>(bytes_ahead);
  __builtin_prefetch(reinterpret_cast<const void*>(at));  // NOLINT(*-no-int-to-ptr)
}

}  // namespace linclass
