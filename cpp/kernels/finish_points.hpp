// The nearest point of each row's nearest boundary, once its depth is known.
#pragma once

#include "kernels/separation.hpp"
#include "kernels/tile.hpp"

namespace linclass {
namespace {

/// A whole row as T. The buffer holds one. A sparse row has been checked by the product.
template <class T>
const T* dense_row(const Input& input, Index row, T* buffer) {
  if (input.layout != Layout::csr) return load_row(input, row, {0, input.features}, buffer);
  std::fill_n(buffer, input.features, T{0});
  const Span stored = stored_span(input, row);
  for (Index at = stored.first; at < stored.end(); ++at) {
    T value = 0;
    convert(advanced(input.values, at), 1, &value);
    buffer[std::clamp(position_at(input.indices, at), Index{0}, input.features - 1)] += value;
  }
  return buffer;
}

/// point = x + depth * (to - from) / length. The point may be x itself.
template <class T>
LINCLASS_INLINE void step_towards(const T* x, const T* from, const T* to, Index features, T depth,
                                  Wide length, T* point) {
  const auto scale = (Wide{depth, 0} / length).to<double>();
  if (length.exponent == 0 && length.significand < 0x1p1000 &&
      (std::isnormal(scale) || depth == 0)) {
    for (Index d = 0; d < features; ++d)
      point[d] = static_cast<T>(x[d] + scale * (double{to[d]} - from[d]));
    return;
  }
  // The scale or a difference is out of range, but the unit vector is not.
  for (Index d = 0; d < features; ++d) {
    const double plain = double{to[d]} - from[d];
    const Wide difference =
        std::isfinite(plain) ? Wide{plain, 0} : Wide{to[d] / 2 - from[d] / 2, 1};
    point[d] = static_cast<T>(x[d] + depth * (difference / length).to<double>());
  }
}

/// NaN where the depth is infinite.
template <class T>
LINCLASS_NOINLINE void store_points(const Job<T>& job, Span rows, const IntFor<T>* labels,
                                    const IntFor<T>* rivals, const T* depths, T* buffer) {
  const Operand<T>& operand = job.model.operand;
  const Block<T> table = job.separations->inverse;
  const Block<T> points{static_cast<T*>(job.request.points), operand.features};
  for (Index i = 0; i < rows.count; ++i) {
    T* point = points[rows.first + i];
    if (std::isinf(depths[i])) {
      std::fill_n(point, operand.features, kNaN<T>);
      continue;
    }
    const Wide length = table.data != nullptr
                            ? Wide{1 / double{table[labels[i]][rivals[i]]}, 0}
                            : separation(job.model.weights, labels[i], rivals[i], buffer);
    step_towards(dense_row(job.input, rows.first + i, point), operand.rows[labels[i]],
                 operand.rows[rivals[i]], operand.features, depths[i], length, point);
  }
}

}  // namespace
}  // namespace linclass
