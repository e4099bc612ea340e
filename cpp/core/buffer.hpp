#pragma once

#include <cstdlib>
#include <memory>
#include <utility>

#include "core/basics.hpp"

namespace linclass {

/// Owns raw memory. It is empty if that could not be had.
class Buffer {
 public:
  enum class Fill : bool { none, zeros };

  Buffer() = default;
  Buffer(Index bytes, Fill fill);

  [[nodiscard]] Workspace memory() const { return {data_.get(), data_ ? size_ : 0}; }
  explicit operator bool() const { return data_ != nullptr; }

 private:
  struct Free {
    void operator()(void* data) const { std::free(data); }
  };

  std::unique_ptr<void, Free> data_;
  std::size_t size_ = 0;
};

}  // namespace linclass
