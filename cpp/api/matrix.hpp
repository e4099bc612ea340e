// Checks a caller's matrix, and gives it to the core.
#pragma once

#include <cstdint>
#include <iterator>

#include "api/errors.hpp"
#include "core/basics.hpp"

namespace linclass::api {

struct Element {
  DType type;
  std::uint8_t size;
};

/// In the order of linclass_type, which starts at 1.
inline constexpr Element kElements[] = {
    {DType::float32, 4}, {DType::float64, 8}, {DType::float16, 2}, {DType::bfloat16, 2},
    {DType::int8, 1},    {DType::int16, 2},   {DType::int32, 4},   {DType::int64, 8},
    {DType::uint8, 1},   {DType::uint16, 2},  {DType::uint32, 4},  {DType::uint64, 8}};

/// A range of addresses.
struct Extent {
  std::uintptr_t first = 0;
  std::uintptr_t end = 0;

  Extent() = default;
  Extent(const void* data, Index bytes)
      : first(reinterpret_cast<std::uintptr_t>(data)), end(first + bytes) {}

  [[nodiscard]] bool overlaps(const Extent& other) const {
    return std::max(first, other.first) < std::min(end, other.end);
  }

  /// Takes in `count` copies, `stride` elements apart. False if no memory could hold them.
  LINCLASS_INLINE bool repeat(Index count, Index stride, Index size) {
    Index reach = 0;
    if (__builtin_mul_overflow(stride, size, &reach) ||
        __builtin_mul_overflow(reach, count - 1, &reach)) {
      return false;
    }
    return reach < 0 ? !__builtin_add_overflow(first, reach, &first)
                     : !__builtin_add_overflow(end, reach, &end);
  }
};

struct View {
  Input input;
  Extent values;

  [[nodiscard]] LINCLASS_INLINE bool overlaps(const Extent& other) const {
    if (values.overlaps(other)) return true;
    return input.layout == Layout::csr &&
           (other.overlaps({input.indices.data, input.stored * input.indices.stride}) ||
            other.overlaps({input.offsets.data, (input.rows + 1) * input.offsets.stride}));
  }
};

/// No array has more elements than this, and below it no count of bytes overflows.
inline constexpr Index kMostElements = Index{1} << 56;

constexpr bool is_count(Index count) { return count >= 0 && count <= kMostElements; }

/// Null, or what is wrong with the matrix: the end of a sentence that starts with its name.
LINCLASS_INLINE const char* view_matrix(const linclass_matrix& matrix, View& view) {
  const unsigned type = static_cast<unsigned>(matrix.type) - 1;
  if (type >= std::size(kElements)) return "has an unknown type";
  if (!is_count(matrix.rows) || !is_count(matrix.columns)) return "has an impossible shape";
  const Index size = kElements[type].size;
  Input& input = view.input;
  input.rows = matrix.rows;
  input.features = matrix.columns;
  input.values = {matrix.values, size, kElements[type].type, false};

  if (matrix.layout == LINCLASS_DENSE) {
    if (matrix.rows == 0 || matrix.columns == 0) return nullptr;
    if (matrix.values == nullptr) return "has NULL values";
    view.values = {matrix.values, size};
    if (!view.values.repeat(matrix.columns, matrix.column_stride, size) ||
        !view.values.repeat(matrix.rows, matrix.row_stride, size)) {
      return "has strides that reach past all memory";
    }
    input.values.stride = matrix.column_stride * size;
    input.row_stride = matrix.row_stride * size;
    return nullptr;
  }

  if (matrix.layout != LINCLASS_CSR) return "has an unknown layout";
  const bool wide = matrix.index_type == LINCLASS_INT64;
  if (!wide && matrix.index_type != LINCLASS_INT32) return "needs int32 or int64 indices";
  if (!is_count(matrix.stored)) return "has an impossible number of stored values";
  if (matrix.offsets == nullptr) return "has NULL offsets";
  if (matrix.stored > 0 && (matrix.values == nullptr || matrix.indices == nullptr)) {
    return "has NULL values or indices";
  }
  input.layout = Layout::csr;
  input.indices = {matrix.indices, wide ? 8 : 4, wide ? DType::int64 : DType::int32, false};
  input.offsets = input.indices;
  input.offsets.data = matrix.offsets;
  input.stored = matrix.stored;
  view.values = {matrix.values, matrix.stored * size};
  return nullptr;
}

}  // namespace linclass::api
