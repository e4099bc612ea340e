// One row of the input against chosen classes, more precisely than its tile has it.
#pragma once

#include "kernels/quantise.hpp"
#include "kernels/separation.hpp"
#include "kernels/tile.hpp"

namespace linclass {
namespace {

template <class T>
class Terms {
 public:
  Terms(const Job<T>& job, const Tile<T>& tile, T* lines)
      : input_(job.input),
        model_(job.model),
        tile_(tile),
        lines_(lines),
        as_screened_(job.plan.screen && !tile.screened && job.request.op == Op::depth),
        narrow_(sizeof(T) == 4 &&
                (job.request.op == Op::top_k ? job.plan.screen
                                             : tile.screened && job.request.op == Op::labels)) {}

  /// Turns to a row of the tile. False if that row is not finite.
  LINCLASS_INLINE bool open(Index row) {
    row_ = tile_.rows.first + row;
    stored_ = is_sparse() ? stored_span(input_, row_) : Span{0, input_.features};
    whole_row_ = tile_.loaded.data != nullptr ? tile_.loaded[row] : nullptr;
    safe_ = !std::isnan(tile_.error_of(row));
    size_ = tile_.row_size[row];
    class_size_ = tile_.class_size;
    if (as_screened_ && is_safe()) use_screen_sizes();
    if (safe_) return true;
    const T largest = largest_value();
    // In float64, float32 terms cannot overflow. Every m_d is at most 1.
    size_ =
        sizeof(T) == 4 ? double{largest} * static_cast<double>(stored_.count) + 1 : kNaN<double>;
    return largest < kInfinity<T>;
  }

  [[nodiscard]] bool is_safe() const { return safe_; }

  /// The largest |x_d|, times its gain if given, or infinity if any is not finite.
  LINCLASS_NOINLINE T largest_value(const T* gain = nullptr) {
    Vec<T> largest{};
    for_each_chunk<0>(nullptr, [&](const T* x, const T* const* /*weights*/, Index length) {
      for_each_vector<T>(length, [&](Index /*at*/, auto fetch) LINCLASS_INLINE_LAMBDA {
        const Vec<T> values = gain != nullptr ? fetch(x) * fetch(gain) : fetch(x);
        largest = larger(smaller(absolute(values), splat(kInfinity<T>)), largest);
      });
      if (gain != nullptr) gain += length;
    });
    return across(largest, Larger{})[0];
  }

  /// Sets each interval from a fresh score. Unless T is float, for safe rows only. A class gets the
  /// same interval whatever others are scored beside it.
  LINCLASS_NOINLINE void estimate(Candidate* all, Index count) {
    // Two chains in each lane, a tree, and one more addition for each chunk.
    const Index terms = std::min(stored_.count, kRefineChunk);
    const Index rest = stored_.count / kRefineChunk + 8;
    const bool narrow = narrow_ && safe_;
    const double factor = narrow ? error_factor<float>(terms / (2 * kLanes<float>)+rest)
                                 : error_factor<double>(terms / (2 * kWideLanes) + rest);
    for (Index first = 0; first < count; first += kRefineClasses) {
      Candidate* candidates = all + first;
      with_constant<kRefineClasses>(count - first, [&](auto group) {
        constexpr int kCount = decltype(group)::value;
        Index classes[kCount];
        double totals[kCount] = {};
        for (int i = 0; i < kCount; ++i) classes[i] = candidates[i].index;
        for_each_chunk<kCount>(classes, [&](const T* x, const T* const* weights, Index length) {
          if (narrow) return add_narrow_dots<kCount>(x, weights, length, totals);
          add_wide_dots<kCount>(x, weights, length, totals);
        });
        for (int i = 0; i < kCount; ++i) {
          const double score = totals[i] + model_.bias[classes[i]];
          const double error = is_dead(classes[i]) ? 0 : factor * size_of_class(classes[i]);
          candidates[i] = {score - error, score + error, score, classes[i]};
        }
      });
    }
  }

  /// g_i - g_j with its exact sign, and at least 30 good bits. Neither may be a dead class.
  LINCLASS_INLINE Wide difference(Index i, Index j) {
    const Index classes[] = {i, j};
    return exact<2>(classes, model_.bias[j], size_of_class(i) + size_of_class(j));
  }

  /// g_c - threshold, likewise.
  Wide excess(Index c, double threshold) {
    if (is_dead(c)) return {-kInfinity<double>, 0};
    return exact<1>(&c, threshold, size_of_class(c) + std::abs(threshold));
  }

  /// The same with only the bits of a T. For float32, a float64 sum nearly always has those.
  Wide signed_excess(Index c, double threshold) {
    if (std::is_same_v<T, float> && safe_ && stored_.count >= kFeaturesWorthEstimating) {
      Candidate found{0, 0, 0, c};
      estimate(&found, 1);
      const double value = found.score - threshold;
      if (found.upper - found.lower < std::abs(value) * 0x1p-24) return {value, 0};
    }
    return excess(c, threshold);
  }

  /// For a model that has norms.
  Wide norm_of(Index c) {
    return std::isnan(model_.norm[c]) ? separation_of(c, kNoClass) : Wide{model_.norm[c], 0};
  }

  Wide separation_of(Index i, Index j) { return separation(model_.weights, i, j, line(1)); }

  [[nodiscard]] bool has_overflowed_bias(Index c) const { return std::isinf(model_.bias_size[c]); }
  [[nodiscard]] bool is_dead(Index c) const { return model_.bias[c] == -kInfinity<double>; }

 private:
  /// Shorter rows are seldom in doubt unless they tie, and then an estimate is wasted.
  static constexpr Index kFeaturesWorthEstimating = 128;

  [[nodiscard]] bool is_sparse() const { return input_.layout == Layout::csr; }
  [[nodiscard]] T* line(Index slot) const { return lines_ + slot * kRefineChunk; }

  /// The width of an interval decides how a depth is computed, so it must not depend on whether
  /// the screen ran.
  LINCLASS_NOINLINE void use_screen_sizes() {
    const Screen<T>& screen = model_.screen;
    const T size = std::max(largest_value(screen.feature_gain), T{kSmallestRow});
    if (size >= screen.size_limit) return;
    size_ = size;
    class_size_ = screen.class_size;
  }

  [[nodiscard]] double size_of_class(Index c) const {
    return size_ * class_size_[c] + std::abs(model_.bias[c]);
  }

  /// The product has checked it, but another thread may have changed it since.
  [[nodiscard]] Index feature_at(Index position) const {
    return std::clamp(position_at(input_.indices, position), Index{0}, input_.features - 1);
  }

  /// Calls visit(values, weights of each class, length) for runs that cover the row's terms.
  template <int kCount, class Visit>
  LINCLASS_INLINE void for_each_chunk(const Index* classes, Visit visit) {
    const Block<const T> own_rows = model_.operand.rows;
    for (Index first = stored_.first; first < stored_.end(); first += kRefineChunk) {
      const Span chunk = piece(first, kRefineChunk, stored_.end());
      const T* weights[kCount + 1] = {};
      LINCLASS_UNROLL
      for (int i = 0; i < kCount; ++i) {
        weights[i] = own_rows.data != nullptr && !is_sparse()
                         ? own_rows[classes[i]] + first
                         : copy_weights(classes[i], chunk, line(Index{1} + i));
      }
      visit(whole_row_ != nullptr ? whole_row_ + first : load_values(chunk), weights, chunk.count);
    }
  }

  LINCLASS_NOINLINE const T* load_values(Span chunk) {
    if (is_sparse()) return load_line(advanced(input_.values, chunk.first), chunk.count, line(0));
    const T* values = load_row(input_, row_, chunk, line(0));
    if (chunk.count == input_.features) whole_row_ = values;
    return values;
  }

  LINCLASS_NOINLINE const T* copy_weights(Index c, Span chunk, T* buffer) const {
    if (!is_sparse()) return load_row(model_.weights, c, chunk, buffer);
    const T* row = model_.operand.rows[c];
    for (Index i = 0; i < chunk.count; ++i) buffer[i] = row[feature_at(chunk.first + i)];
    return buffer;
  }

  /// Whether loading may have rounded a 64-bit integer of this row.
  bool may_be_rounded() {
    return std::is_same_v<T, double> &&
           (input_.layout == Layout::columns || is_64_bit_integer(input_.values.type)) &&
           largest_value() >= T(0x1p53);
  }

  /// The first class's score, less `subtrahend` and the second class's weights if there is one.
  template <int kCount>
  LINCLASS_NOINLINE Wide exact(const Index* classes, double subtrahend, double size) {
    const double bias = model_.bias[classes[0]];
    if (LevelledSum<T>::can_hold(size) && !may_be_rounded()) {
      LevelledSum<T> sum(size, stored_.count * 2 * kCount + 2);
      sum.add(F64{bias, -subtrahend});
      for_each_chunk<kCount>(
          classes, [&](const T* x, const T* const* weights, Index length) LINCLASS_INLINE_LAMBDA {
            for_each_wide(length, [&](auto /*parity*/, auto fetch) LINCLASS_INLINE_LAMBDA {
              F64 values = fetch(x);
              const F64 own = fetch(weights[0]);
              if constexpr (kCount == 2) {
                const F64 other = fetch(weights[1]);
                values = own == other ? F64{} : values;  // They cancel, however small they are.
                sum.add_product(values, -other);
              }
              sum.add_product(values, own);
            });
          });
      if (double total = 0; sum.total(total)) return {total, 0};
    }
    return exact_in_integers(classes, kCount, bias, subtrahend);
  }

  LINCLASS_NOINLINE Wide exact_in_integers(const Index* classes, int count, double bias,
                                           double subtrahend) {
    ExactSum sum;
    sum.add(bias);
    sum.add(-subtrahend);
    for (int i = 0; i < count; ++i) {
      Index at = stored_.first;
      for_each_chunk<1>(classes + i, [&](const T* x, const T* const* weights, Index length) {
        for (Index d = 0; d < length; ++d, ++at) {
          if (x[d] == 0) continue;
          sum.add_product(
              is_sparse() ? advanced(input_.values, at) : advanced(column_of(input_, at), row_),
              i == 0 ? weights[0][d] : -weights[0][d]);
        }
      });
    }
    return sum.total();
  }

  const Input& input_;
  const Packed<T>& model_;
  const Tile<T>& tile_;
  T* lines_;
  bool as_screened_;
  bool narrow_;  ///< Estimates are in float32, which is enough to rank what a screen leaves.
  const T* class_size_ = nullptr;
  Index row_ = 0;
  Span stored_{};
  const T* whole_row_ = nullptr;
  double size_ = 0;
  bool safe_ = false;
};

}  // namespace
}  // namespace linclass
