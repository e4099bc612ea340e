#pragma once

#include <cstdint>

#include "core/basics.hpp"

namespace linclass {

/// Carves cache-aligned arrays out of one buffer. It counts on past the end, so one piece of code
/// both measures a layout and makes it: the arrays may be used only if `fits()`.
class Arena {
 public:
  explicit Arena(Workspace memory = {})
      : start_(round_up_address(memory.data)), capacity_(memory.size) {}

  template <class T>
  T* take(Index count) {
    const std::uintptr_t address = start_ + static_cast<std::uintptr_t>(used_);
    used_ += padded<char>(count * kSizeOf<T>);
    return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  /// The size of a buffer, at any alignment, that holds everything taken so far.
  [[nodiscard]] Index needed() const { return used_ + kCacheLine; }
  [[nodiscard]] bool fits() const { return static_cast<std::uint64_t>(needed()) <= capacity_; }

 private:
  static std::uintptr_t round_up_address(void* data) {
    constexpr std::uintptr_t kMask = kCacheLine - 1;
    return (reinterpret_cast<std::uintptr_t>(data) + kMask) & ~kMask;
  }

  std::uintptr_t start_;
  std::size_t capacity_;
  Index used_ = 0;
};

}  // namespace linclass
