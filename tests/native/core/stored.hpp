// A matrix in memory, in any of the types and layouts that the core reads.
#pragma once

#include <vector>

#include "memory.hpp"
#include "problem.hpp"

namespace test {

enum class Arrangement : std::uint8_t {
  row_major,
  padded_rows,
  column_major,
  reversed,  ///< Both strides are negative, and skip elements.
  unaligned,
  byte_swapped,
  columns,
  csr32,
  csr64,  ///< With shuffled and repeated columns.
};

inline constexpr int kDenseArrangements = 6;
inline constexpr int kArrangements = 9;

class Stored {
 public:
  Stored(const Scaled& matrix, DType type, Arrangement arrangement, Random& random);

  linclass::Input input;

 private:
  char* allocate(Index bytes, Index alignment);
  void store_dense(const Scaled& matrix, Arrangement arrangement);
  void store_columns(const Scaled& matrix);
  void store_sparse(const Scaled& matrix, bool untidy, Random& random);

  std::vector<Memory> memory_;
};

}  // namespace test
