// The length of a row of weights, or of the difference of two, at any scale.
#pragma once

#include "kernels/load.hpp"
#include "kernels/refine.hpp"

namespace linclass {
namespace {

/// Stands for the zero vector where a class is expected.
constexpr Index kNoClass = -1;

/// The sum of (a - b)^2 in float64, where b may be null. Subtracting first keeps it accurate for
/// rows that are nearly equal.
template <class T>
LINCLASS_INLINE double squared_distance(const T* a, const T* b, Index length) {
  F64 sums[2] = {};
  for_each_wide(length, [&](auto parity, auto fetch) LINCLASS_INLINE_LAMBDA {
    const F64 difference = b != nullptr ? fetch(a) - fetch(b) : fetch(a);
    sums[parity] = multiply_add(difference, difference, sums[parity]);
  });
  return across(sums[0] + sums[1], Add{})[0];
}

/// ||w_i - w_j||. The buffer holds two chunks; it is unused if the weights are rows of T.
template <class T>
LINCLASS_NOINLINE Wide separation(const Input& weights, Index i, Index j, T* buffer) {
  const auto for_each_chunk = [&](auto visit) {
    for (Index first = 0; first < weights.features; first += kRefineChunk) {
      const Span chunk = piece(first, kRefineChunk, weights.features);
      visit(load_row(weights, i, chunk, buffer),
            j == kNoClass ? nullptr : load_row(weights, j, chunk, buffer + kRefineChunk),
            chunk.count);
    }
  };
  double squares = 0;
  for_each_chunk([&](const T* a, const T* b, Index n) { squares += squared_distance(a, b, n); });
  if (std::is_same_v<T, float> || (squares > 0x1p-900 && squares < kInfinity<double>)) {
    return {std::sqrt(squares), 0};
  }
  // Small differences are exact and can be scaled up; large weights are scaled down first.
  const bool large = squares > 1;
  const double before = large ? 0x1p-600 : 1;
  const double after = large ? 1 : 0x1p600;
  squares = 0;
  for_each_chunk([&](const T* a, const T* b, Index n) {
    for (Index d = 0; d < n; ++d) {
      const double difference = (a[d] * before - (b != nullptr ? b[d] * before : 0)) * after;
      squares += difference * difference;
    }
  });
  return {std::sqrt(squares), large ? 600 : -600};
}

/// NaN unless T holds the value to full precision, which sends its users to the careful path.
template <class T>
T normal_or_nan(Wide value) {
  const T narrow = value.to<T>();
  return std::isnormal(narrow) ? narrow : kNaN<T>;
}

/// The squared norms of at most a vector of rows, in T.
template <int kTogether, class T>
LINCLASS_INLINE Vec<T> squared_norms(const Input& weights, Span rows, T* buffer) {
  const Index step = has_rows_of<T>(weights) ? kRefineChunk : kCopiedFeatures;
  Vec<T> total{};
  for (Index at = 0; at < weights.features; at += step) {
    const Span features = piece(at, step, weights.features);
    const Block<const T> block = load_rows(weights, rows, features, buffer);
    Vec<T> squares[kLanes<T>];
    LINCLASS_UNROLL
    for (Index first = 0; first < kLanes<T>; first += kTogether) {
      const T* lines[kTogether];
      LINCLASS_UNROLL
      for (Index i = 0; i < kTogether; ++i) lines[i] = block[std::min(first + i, rows.count - 1)];
      Vec<T> sums[kTogether][2] = {};
      for_each_vector_in_turn<T>(first < rows.count ? features.count : 0,
                                 [&](auto turn, Index /*at*/, auto fetch) LINCLASS_INLINE_LAMBDA {
                                   LINCLASS_UNROLL
                                   for (Index i = 0; i < kTogether; ++i) {
                                     const Vec<T> values = held(fetch(lines[i]));
                                     sums[i][turn] = multiply_add(values, values, sums[i][turn]);
                                   }
                                 });
      LINCLASS_UNROLL
      for (Index i = 0; i < kTogether; ++i) squares[first + i] = sums[i][0] + sums[i][1];
    }
    total += fold<kLanes<T>>(squares, Add{});
  }
  return total;
}

/// The same for up to kCopiedFeatures rows, with lanes along them. The buffer holds a copied block
/// either way round.
template <class T>
LINCLASS_INLINE void sum_squares_by_columns(const Input& weights, Span rows, T* buffer, T* out) {
  Prefetcher idle;
  for (Index at = 0; at < weights.features; at += kCopiedRows) {
    const Span features = piece(at, kCopiedRows, weights.features);
    const Block<const T> columns = load_columns(weights, rows, features, buffer, idle);
    for (Index first = 0; first < rows.count; first += kLanes<T>) {
      Vec<T> sum{};
      for (Index d = 0; d < features.count; ++d) {
        const Vec<T> values = held(load(columns[d] + first));
        sum = multiply_add(values, values, sum);
      }
      store(out + first, at == 0 ? sum : sum + load(out + first));
    }
  }
}

template <class T>
void measure_norms(Packed<T>& model, T* buffer) {
  const Input& weights = model.weights;
  // Longer columns would lose accuracy in one chain of additions.
  const Index longest = is_column_major(weights) ? kCopiedFeatures : 3 * kLanes<T> / 2 - 1;
  const bool by_columns = weights.rows >= kLanes<T> && weights.features <= longest;
  for (Index first = 0; first < weights.rows && by_columns; first += kCopiedFeatures) {
    sum_squares_by_columns(weights, piece(first, kCopiedFeatures, weights.rows), buffer,
                           model.norm + first);
  }
  for (Index first = 0; first < weights.rows; first += kLanes<T>) {
    const Span rows = piece(first, kLanes<T>, weights.rows);
    const Vec<T> squares = by_columns ? load(model.norm + first)
                           : rows.count == 1
                               ? squared_norms<1>(weights, rows, buffer)
                               : squared_norms<std::min(4, kLanes<T>)>(weights, rows, buffer);
    store(model.norm + first, square_root(squares));
    unsigned extreme = not_less(splat(kTiny<T>), squares) | not_less(squares, splat(kInfinity<T>));
    for (extreme &= (1U << rows.count) - 1; extreme != 0; extreme &= extreme - 1) {
      const Index c = first + lowest_lane(extreme);
      const Wide norm = separation(weights, c, kNoClass, buffer);
      model.norm[c] = normal_or_nan<T>(norm);
      if (norm.significand == 0 && model.first_zero_row < 0) model.first_zero_row = c;
    }
  }
}

/// Fills the table, if one was carved, and the radii. The buffer holds a row.
template <class T>
void measure_separations(const Packed<T>& model, Separations<T>& found, T* buffer) {
  const Operand<T>& operand = model.operand;
  bool all_normal = found.inverse.data != nullptr;
  for (Index i = 0; i < operand.classes && all_normal; ++i) {
    found.inverse[i][i] = kInfinity<T>;
    for (Index j = 0; j < i; ++j) {
      const Wide length = separation(model.weights, i, j, buffer);
      const T inverse =
          length.significand == 0 ? kInfinity<T> : normal_or_nan<T>(Wide{1, 0} / length);
      all_normal = all_normal && !std::isnan(inverse);
      found.inverse[i][j] = found.inverse[j][i] = inverse;
    }
  }
  if (all_normal) return;
  found.inverse = {};

  // Any point would do, by the triangle inequality. The mean is close to all classes.
  std::fill_n(buffer, operand.features, T{0});
  const T share = 1 / static_cast<T>(operand.classes + 1);
  for (Index c = 0; c < operand.classes; ++c) {
    for (Index d = 0; d < operand.features; ++d) buffer[d] += share * operand.rows[c][d];
  }
  for (Index c = 0; c < operand.classes; ++c) {
    const double radius = std::sqrt(squared_distance(operand.rows[c], buffer, operand.features));
    found.radius[c] = static_cast<T>(radius) + kTiny<T>;
  }
}

}  // namespace
}  // namespace linclass
