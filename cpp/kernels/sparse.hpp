// Step two for CSR rows: each stored value scales one row of a panel.
#pragma once

#include "kernels/multiply.hpp"

namespace linclass {
namespace {

template <class T, class Position>
struct SparseRun {
  const T* values;
  const char* indices;
  Index count;
  Index features;

  /// Calls add(value, feature) in order and sums |value|. False if an index is out of range.
  template <class AddTerm>
  LINCLASS_INLINE bool for_each(T& size, AddTerm add) const {
    T sum = 0;
    for (Index i = 0; i < count; ++i) {
      const Index feature = read<Position>(indices + i * kSizeOf<Position>, false);
      if (static_cast<std::uint64_t>(feature) >= static_cast<std::uint64_t>(features)) return false;
      add(values[i], feature);
      sum += std::abs(values[i]);
    }
    size = sum;
    return true;
  }
};

/// Adds a run of stored values to one row of scores.
template <class T, class Position>
LINCLASS_INLINE bool add_sparse_run(const SparseRun<T, Position>& run, const Operand<T>& operand,
                                    const T* addend, T* scores, T& size) {
  bool valid = true;
  if (operand.classes == 1) {
    T sum = 0;
    valid = run.for_each(size, [&](T value, Index feature) LINCLASS_INLINE_LAMBDA {
      sum += value * operand.rows.data[feature];
    });
    *scores = sum + *addend;
    return valid;
  }
  for (Index first = 0; first < operand.classes && valid; first += operand.panels.width) {
    const Block<const T> panel = operand.panels.starting_at(first);
    with_constant<kTileVectors>(
        divide_up(panel.stride, kLanes<T>), [&](auto vectors) LINCLASS_INLINE_LAMBDA {
          constexpr int kVectors = decltype(vectors)::value;
          Vec<T> sums[1][kVectors] = {};
          valid = run.for_each(size, [&](T value, Index feature) LINCLASS_INLINE_LAMBDA {
            LINCLASS_UNROLL
            for (int v = 0; v < kVectors; ++v) {
              sums[0][v] =
                  multiply_add(splat(value), load(panel[feature] + v * kLanes<T>), sums[0][v]);
            }
          });
          Sink<T>{{scores + first, 0}, {addend + first, 0}, false}(0, 0, sums);
        });
  }
  return valid;
}

template <class Position, class T>
Index multiply_sparse_as(const Product<T>& product, Span rows, T* row_error) {
  const Input& input = product.input;
  const Operand<T>& operand = product.operand;
  const Index stride = operand.classes == 1 ? 1 : product.scores.stride;
  const Index longest = product.plan.block_features;
  for (Index row = 0; row < rows.count; ++row) {
    const Span stored = stored_span(input, rows.first + row);
    if (stored.count < 0) return row;
    T* scores = product.scores.data + row * stride;
    T size = operand.size_floor;  // Every m_d is at most 1, so none need be looked up.
    Index runs = 0;
    Index at = stored.first;
    do {
      const Index count = std::min(longest, stored.end() - at);
      const SparseRun<T, Position> run{load_line(advanced(input.values, at), count, product.buffer),
                                       address_of(input.indices, at), count, input.features};
      T run_size = 0;
      if (!add_sparse_run(run, operand, runs++ == 0 ? product.bias : scores, scores, run_size)) {
        return row;
      }
      size += run_size;
      at += count;
    } while (at < stored.end());
    product.sizes[row] = size;
    row_error[row] = size * error_factor<T>(std::min(longest, stored.count) + runs);
  }
  return rows.count;
}

/// Returns how many rows precede the first invalid one. The error factor depends on the row.
template <class T>
Index multiply_sparse(const Product<T>& product, Span rows, T* row_error) {
  return product.input.indices.type == DType::int32
             ? multiply_sparse_as<std::int32_t>(product, rows, row_error)
             : multiply_sparse_as<std::int64_t>(product, rows, row_error);
}

}  // namespace
}  // namespace linclass
