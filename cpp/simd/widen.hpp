// Loads of narrower types as vectors of floats. Every value is kept exactly.
#pragma once

#include "simd/lanes.hpp"

namespace linclass {
namespace {

template <class T, class Stored>
LINCLASS_INLINE Vec<T> load_as(const Stored* from) {
  if constexpr (std::is_same_v<Stored, T>) {
    return load(from);
  } else if constexpr (std::is_same_v<Stored, float>) {
    return load_widened(from);
  } else if constexpr (std::is_same_v<Stored, Float16>) {
    return load_float16(reinterpret_cast<const char*>(from));
  } else {
    return __builtin_convertvector(load_bytes(reinterpret_cast<const char*>(from)), Vec<T>);
  }
}

/// The last `count` values of the whole vector before `end`, then zeros.
template <class T, class Stored>
LINCLASS_INLINE Vec<T> load_last_as(const Stored* end, Index count) {
  const auto kept = static_cast<IntFor<T>>(count);
  const Vec<T> moved = permute(load_as<T>(end - kLanes<T>), lane_numbers<T>() + (kLanes<T> - kept));
  return lane_numbers<T>() < kept ? moved : Vec<T>{};
}

/// Calls `visit` with a value of `type`, which is T or one that `widens` to it.
template <class T, class Visit>
LINCLASS_INLINE void with_loadable_type(DType type, Visit visit) {
  if (type == kDType<T>) return visit(T{});
  if constexpr (std::is_same_v<T, double>) {
    visit(float{});
  } else if (type == DType::float16) {
    visit(Float16{});
  } else {
    visit(std::uint8_t{});
  }
}

/// The block that starts with a line that `is_loadable`, with `spacing` bytes from line to line.
template <class Stored>
LINCLASS_INLINE Block<const Stored> block_of(const Line& first, Index spacing) {
  return {static_cast<const Stored*>(first.data), spacing / kSizeOf<Stored>};
}

}  // namespace
}  // namespace linclass
