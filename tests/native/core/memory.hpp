#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace test {

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define LINCLASS_TEST_ADDRESS_SANITIZER
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define LINCLASS_TEST_ADDRESS_SANITIZER
#endif

/// Exactly as many bytes as were asked for, filled with NaN. Under AddressSanitizer they come from
/// the heap; otherwise they end at a page that cannot be touched. Copies share the bytes.
class Memory {
 public:
  static constexpr unsigned char kFill = 0xff;

  /// Bytes left before that page. QEMU 7.2 needs 8: it reads 16 for the 8 of x86's CVTDQ2PD.
  static inline std::size_t slack = 0;

  Memory() = default;
  Memory(std::size_t size, std::size_t alignment) : size_(size) {
#ifdef LINCLASS_TEST_ADDRESS_SANITIZER
    void* start = nullptr;
    if (posix_memalign(&start, std::max(alignment, sizeof start), size) != 0) std::abort();
    data_.reset(static_cast<char*>(start), std::free);
#else
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t used = (size + slack + alignment - 1) / alignment * alignment;
    const std::size_t open = (used + page - 1) / page * page;
    auto* start = static_cast<char*>(
        mmap(nullptr, open + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (start == MAP_FAILED || mprotect(start + open, page, PROT_NONE) != 0) std::abort();
    data_.reset(start + open - used, [=](char* /*data*/) { munmap(start, open + page); });
#endif
    std::memset(data_.get(), kFill, size);
  }

  [[nodiscard]] char* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }

  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data());
  }

  [[nodiscard]] bool equals(const Memory& other) const {
    return size_ == other.size_ && std::memcmp(data(), other.data(), size_) == 0;
  }

 private:
  std::shared_ptr<char> data_;
  std::size_t size_ = 0;
};

}  // namespace test
