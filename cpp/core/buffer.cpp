#include "core/buffer.hpp"

#include <cstdint>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace linclass {

Buffer::Buffer(Index bytes, Fill fill) : size_(static_cast<std::size_t>(bytes)) {
  if (static_cast<Index>(size_) != bytes) return;
  data_.reset(fill == Fill::zeros ? std::calloc(size_, 1) : std::malloc(size_));
#ifdef MADV_HUGEPAGE
  // Weights that are streamed for every tile would otherwise miss the TLB every 4 KiB.
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  if (data_ && size_ >= 2 * kHugePage) {
    const std::size_t skip = kHugePage - reinterpret_cast<std::uintptr_t>(data_.get()) % kHugePage;
    madvise(static_cast<char*>(data_.get()) + skip, (size_ - skip) / kHugePage * kHugePage,
            MADV_HUGEPAGE);
  }
#endif
}

}  // namespace linclass
