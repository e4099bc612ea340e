// Addressing and decoding single elements of an Input.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <type_traits>

#include "core/basics.hpp"

namespace linclass {

template <class T>
inline constexpr DType kDType = std::is_same_v<T, float> ? DType::float32 : DType::float64;

struct Float16 {
  std::uint16_t bits;
};
struct BFloat16 {
  std::uint16_t bits;
};
struct Boolean {
  std::uint8_t byte;
};

/// Calls `visit` with a value of the C++ type that stores `type`.
template <class Visit>
LINCLASS_INLINE auto with_stored_type(DType type, Visit visit) {
  // clang-format off
  switch (type) {
    case DType::float32: return visit(float{});
    case DType::float64: return visit(double{});
    case DType::float16: return visit(Float16{});
    case DType::bfloat16: return visit(BFloat16{});
    case DType::int8: return visit(std::int8_t{});
    case DType::int16: return visit(std::int16_t{});
    case DType::int32: return visit(std::int32_t{});
    case DType::int64: return visit(std::int64_t{});
    case DType::uint8: return visit(std::uint8_t{});
    case DType::uint16: return visit(std::uint16_t{});
    case DType::uint32: return visit(std::uint32_t{});
    case DType::uint64: return visit(std::uint64_t{});
    default: return visit(Boolean{});
  }
  // clang-format on
}

inline Index size_of(DType type) {
  return with_stored_type(type, [](auto stored) { return kSizeOf<decltype(stored)>; });
}

/// Whether float32 holds every value of the type.
constexpr bool fits_float32(DType type) {
  return type != DType::float64 && type != DType::int32 && type != DType::uint32 &&
         type != DType::int64 && type != DType::uint64;
}

constexpr bool is_64_bit_integer(DType type) {
  return type == DType::int64 || type == DType::uint64;
}

/// A stored value as a built-in number, exactly. Branch-free, so that loops over it vectorise.
template <class Stored>
LINCLASS_INLINE Stored decode(Stored value) {
  return value;
}
LINCLASS_INLINE int decode(Boolean value) { return value.byte != 0 ? 1 : 0; }
LINCLASS_INLINE float decode(BFloat16 value) {
  return bit_cast<float>(std::uint32_t{value.bits} << 16U);
}
LINCLASS_INLINE float decode(Float16 value) {
  const std::uint32_t size = value.bits & 0x7fffU;
  const std::uint32_t exponent_shift = size >= 0x7c00U ? 224U << 23U : 112U << 23U;
  const auto subnormal = bit_cast<std::uint32_t>(static_cast<float>(std::int32_t(size)) * 0x1p-24F);
  const std::uint32_t bits = size < 0x400U ? subnormal : (size << 13U) + exponent_shift;
  return bit_cast<float>(bits | std::uint32_t{value.bits & 0x8000U} << 16U);
}

template <class Stored>
LINCLASS_INLINE auto read(const char* address, bool byte_swapped) {
  Stored value;
  if (byte_swapped) {
    char bytes[sizeof value];
    std::reverse_copy(address, address + sizeof value, bytes);
    std::memcpy(&value, bytes, sizeof value);
  } else {
    std::memcpy(&value, address, sizeof value);
  }
  return decode(value);
}

inline const char* address_of(const Line& line, Index position = 0) {
  return static_cast<const char*>(line.data) + position * line.stride;
}

inline Line advanced(Line line, Index count) {
  line.data = address_of(line, count);
  return line;
}

/// The features of one row of a dense input.
inline Line row_of(const Input& dense, Index row) {
  Line line = dense.values;
  line.data = address_of(line) + row * dense.row_stride;
  return line;
}

/// One feature of every row, of an input that is not sparse.
inline Line column_of(const Input& input, Index feature) {
  if (input.layout == Layout::columns) return input.columns[feature];
  Line line = advanced(input.values, feature);
  line.stride = input.row_stride;
  return line;
}

/// Whether neighbours in memory are rows rather than features.
inline bool is_column_major(const Input& input) {
  if (input.layout != Layout::dense) return input.layout == Layout::columns;
  return input.rows > 1 && input.row_stride != 0 &&
         (input.features == 1 || std::abs(input.row_stride) < std::abs(input.values.stride));
}

/// Whether each column starts where the one before it ends.
inline bool has_gapless_columns(const Input& input) {
  return input.layout == Layout::dense && input.row_stride > 0 &&
         input.values.stride == input.rows * input.row_stride;
}

/// Whether a line is an ordinary array of T.
template <class T>
bool is_array_of(const Line& line) {
  return line.type == kDType<T> && !line.byte_swapped && line.stride == kSizeOf<T> &&
         reinterpret_cast<std::uintptr_t>(line.data) % alignof(T) == 0;
}

template <class T>
bool has_rows_of(const Input& input) {
  return input.layout == Layout::dense && is_array_of<T>(input.values) &&
         input.row_stride % kSizeOf<T> == 0;
}

/// Whether kernels can load the type straight into vectors of floats of `element_size` bytes, which
/// are wider (simd/widen.hpp).
constexpr bool widens(DType type, Index element_size) {
  return element_size == 8 ? type == DType::float32
                           : type == DType::float16 || type == DType::uint8;
}

/// Whether lines like this, `spacing` bytes apart, are arrays of such floats or of such a type.
inline bool is_loadable(const Line& line, Index spacing, Index element_size) {
  const DType own = element_size == 4 ? DType::float32 : DType::float64;
  if (line.type != own && !widens(line.type, element_size)) return false;
  const Index size = size_of(line.type);
  const auto offsets = reinterpret_cast<std::intptr_t>(line.data) | spacing;
  return !line.byte_swapped && line.stride == size && (offsets & (size - 1)) == 0;
}

template <class T>
Input dense_input(Block<const T> block, Index rows, Index features) {
  Input input;
  input.rows = rows;
  input.features = features;
  input.values = {block.data, kSizeOf<T>, kDType<T>, false};
  input.row_stride = block.stride * kSizeOf<T>;
  return input;
}

/// An element of a sparse input's indices or offsets.
inline Index position_at(const Line& positions, Index at) {
  const char* address = address_of(positions, at);
  return positions.type == DType::int32 ? read<std::int32_t>(address, false)
                                        : read<std::int64_t>(address, false);
}

/// Where a sparse row's values are. The count is negative if the offsets are invalid.
inline Span stored_span(const Input& csr, Index row) {
  const Index first = position_at(csr.offsets, row);
  const Index end = position_at(csr.offsets, row + 1);
  if (first < 0 || end < first || end > csr.stored) return {0, -1};
  return {first, end - first};
}

}  // namespace linclass
