#include "stored.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

namespace test {
namespace {

using linclass::Layout;
using linclass::Line;

/// The IEEE 754 or two's complement bits of integer * 2^exponent, which the format must hold.
std::uint64_t encode(std::int64_t integer, int exponent, const Format& format) {
  if (format.is_integer() || integer == 0) return static_cast<std::uint64_t>(integer);
  auto significand = static_cast<std::uint64_t>(std::abs(integer));
  const int spare = format.bits - (64 - __builtin_clzll(significand));
  const int shift = std::min(spare, exponent - format.least);
  significand <<= shift;
  // The hidden bit of a normal number carries into its exponent field.
  const auto field = static_cast<std::uint64_t>(exponent - shift - format.least);
  const std::uint64_t sign = integer < 0 ? std::uint64_t{1} << (8 * format.size - 1) : 0;
  return sign | ((field << (format.bits - 1)) + significand);
}

/// The tests run on little-endian machines only.
void put(const Line& line, Index position, std::int64_t integer, int exponent) {
  const Format format = format_of(line.type);
  const std::uint64_t bits = encode(integer, exponent, format);
  char* address = static_cast<char*>(const_cast<void*>(line.data)) + position * line.stride;
  std::memcpy(address, &bits, format.size);
  if (line.byte_swapped) std::reverse(address, address + format.size);
}

}  // namespace

Stored::Stored(const Scaled& matrix, DType type, Arrangement arrangement, Random& random) {
  input.rows = matrix.rows;
  input.features = matrix.columns;
  input.values.type = type;
  if (arrangement == Arrangement::columns) {
    store_columns(matrix);
  } else if (arrangement == Arrangement::csr32 || arrangement == Arrangement::csr64) {
    store_sparse(matrix, arrangement == Arrangement::csr64, random);
  } else {
    store_dense(matrix, arrangement);
  }
}

char* Stored::allocate(Index bytes, Index alignment) {
  return memory_.emplace_back(bytes, alignment).data();
}

void Stored::store_dense(const Scaled& matrix, Arrangement arrangement) {
  const Index size = format_of(input.values.type).size;
  Index step = size;
  Index row_step = matrix.columns * size;
  if (arrangement == Arrangement::padded_rows) row_step += 3 * size;
  if (arrangement == Arrangement::unaligned) row_step += 1;
  if (arrangement == Arrangement::column_major) {
    row_step = size;
    step = matrix.rows * size;
  }
  if (arrangement == Arrangement::reversed) {
    row_step *= 2;
    step *= 2;
  }
  const Index last = std::max<Index>(matrix.rows - 1, 0) * row_step + (matrix.columns - 1) * step;
  char* first = allocate(matrix.rows > 0 ? last + size : 0, 1);
  if (arrangement == Arrangement::reversed && matrix.rows > 0) {
    first += last;
    row_step = -row_step;
    step = -step;
  }
  input.values = {first, step, input.values.type, arrangement == Arrangement::byte_swapped};
  input.row_stride = row_step;
  for (Index row = 0; row < matrix.rows; ++row) {
    Line line = input.values;
    line.data = first + row * row_step;
    for (Index d = 0; d < matrix.columns; ++d) put(line, d, matrix.at(row, d), matrix.exponents[d]);
  }
}

void Stored::store_columns(const Scaled& matrix) {
  const Index size = format_of(input.values.type).size;
  auto* lines = reinterpret_cast<Line*>(allocate(matrix.columns * Index{sizeof(Line)}, 8));
  char* values = allocate(matrix.rows * matrix.columns * size, size);
  for (Index d = 0; d < matrix.columns; ++d) {
    char* column = values + (matrix.columns - 1 - d) * matrix.rows * size;
    new (lines + d) Line{column, size, input.values.type, d % 5 == 4};
    for (Index row = 0; row < matrix.rows; ++row) {
      put(lines[d], row, matrix.at(row, d), matrix.exponents[d]);
    }
  }
  input.layout = Layout::columns;
  input.columns = lines;
}

void Stored::store_sparse(const Scaled& matrix, bool untidy, Random& random) {
  const Format format = format_of(input.values.type);
  const DType index_type = untidy ? DType::int64 : DType::int32;
  const auto line_of = [&](Index count, DType type) {
    const Index size = format_of(type).size;
    return Line{allocate(count * size, size), size, type, false};
  };
  input.layout = Layout::csr;
  input.offsets = line_of(matrix.rows + 1, index_type);
  put(input.offsets, 0, 0, 0);
  std::vector<std::pair<Index, std::int64_t>> entries;
  for (Index row = 0; row < matrix.rows; ++row) {
    const Index first = input.stored;
    for (Index d = 0; d < matrix.columns; ++d) {
      if (matrix.at(row, d) != 0) entries.emplace_back(d, matrix.at(row, d));
    }
    if (untidy && format.is_signed && static_cast<Index>(entries.size()) > first) {
      const auto [feature, value] = entries.back();
      entries.insert(entries.end(), {{feature, value}, {feature, -value}});
    }
    input.stored = static_cast<Index>(entries.size());
    for (Index at = first; untidy && at < input.stored; ++at) {
      std::swap(entries[at], entries[at + random.below(input.stored - at)]);
    }
    put(input.offsets, row + 1, input.stored, 0);
  }
  input.values = line_of(input.stored, input.values.type);
  input.indices = line_of(input.stored, index_type);
  for (Index at = 0; at < input.stored; ++at) {
    const auto [feature, value] = entries[at];
    put(input.indices, at, feature, 0);
    put(input.values, at, value, matrix.exponents[feature]);
  }
}

}  // namespace test
