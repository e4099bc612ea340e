// Checks weights and biases, and derives what the product needs from them.
#pragma once

#include "kernels/load.hpp"

namespace linclass {
namespace {

/// Refuses NaN and +infinity, and leaves dead and masked classes out of the bounds.
template <class T>
Status read_unusual_biases(Packed<T>& model, Index classes) {
  Index dead = 0;
  for (Index c = 0; c < classes; ++c) {
    const double bias = model.bias[c];
    T& narrow = model.score_bias[c];
    if (!(bias < kInfinity<double>)) return {Code::invalid_bias, c};
    if (bias == -kInfinity<double>) {
      ++dead;
      model.bias_size[c] = 0;
    } else if (narrow < kMaskingBias<T> && narrow == bias && model.threshold == nullptr) {
      model.safe_size = kMaskedSafeSize<T>;
      model.bias_size[c] = 0;
    } else {
      // Only a dead class has -infinity here. One that overflowed makes every row unsafe.
      narrow = std::max(narrow, std::numeric_limits<T>::lowest());
    }
  }
  return dead == classes && model.kind == Kind::multiclass ? Status{Code::no_live_class, 0}
                                                           : Status{};
}

template <class T>
Status read_biases(const Definition& definition, Packed<T>& model) {
  const Index classes = definition.weights.rows;
  double* bias = model.bias;
  if (definition.bias.data != nullptr) {
    convert(definition.bias, classes, bias);
  } else {
    std::fill_n(bias, classes, 0.0);
  }
  T* __restrict narrow = model.score_bias;
  T* __restrict size = model.bias_size;
  IntFor<T> unusual = 0;
  for (Index c = 0; c < classes; ++c) {
    narrow[c] = static_cast<T>(bias[c]);
    size[c] = std::abs(narrow[c]);
    unusual |= size[c] <= -kMaskingBias<T> ? 0 : 1;
  }
  model.safe_size = kSafeSize<T>;
  if (unusual != 0) {
    if (const Status status = read_unusual_biases(model, classes); !status.ok()) return status;
  }
  if (model.threshold == nullptr) return {};
  convert(definition.threshold, classes, model.threshold);
  for (Index c = 0; c < classes; ++c) {
    if (!std::isfinite(model.threshold[c])) return {Code::invalid_threshold, c};
    model.decision_bias[c] = static_cast<T>(bias[c] - model.threshold[c]);
    if (bias[c] > -kInfinity<double>) size[c] = std::max(size[c], std::abs(model.decision_bias[c]));
  }
  return {};
}

template <class T>
void copy_rows(const Input& from, Block<T> to, T* buffer) {
  for (Index first = 0; first < from.rows; first += kCopiedRows) {
    const Span rows = piece(first, kCopiedRows, from.rows);
    for (Index at = 0; at < from.features; at += kCopiedFeatures) {
      const Span features = piece(at, kCopiedFeatures, from.features);
      const Block<const T> block = load_rows(from, rows, features, buffer);
      for (Index i = 0; i < rows.count; ++i)
        std::copy_n(block[i], features.count, to[first + i] + at);
    }
  }
}

/// Finds the scales of bounds.hpp and packs the panels. bias_size(c) is the largest constant added
/// to class c. Returns the first row that is not finite, or -1.
template <class T, class BiasSize>
LINCLASS_INLINE Index measure_operand(Operand<T>& operand, T safe_size, BiasSize bias_size) {
  using V = Vec<T>;
  const Index features = operand.features;
  T* feature_scale = operand.feature_scale;
  // The floor is for quotients that underflow.
  for (Index at = 0; at < features; at += kLanes<T>)
    store(feature_scale + at, splat(kTiny<T> * kTiny<T>));
  T biased = 0;
  T weight_per_bias = 0;
  for (Index c = 0; c < operand.classes; ++c) {
    // As integers, sizes are in order, with NaN above infinity.
    Ints<T> bits{};
    for_each_vector<T>(features, [&](Index /*at*/, auto fetch) LINCLASS_INLINE_LAMBDA {
      bits = Larger{}(Ints<T>(absolute(fetch(operand.rows[c]))), bits);
    });
    const T largest = operand.class_scale[c] = V(across(bits, Larger{}))[0];
    if (!std::isfinite(largest)) return c;
    if (bias_size(c) == 0) continue;
    biased += 1;
    weight_per_bias += std::min(largest / bias_size(c), T{1});
  }
  // Large features go with biases that dwarf the weights. If those set the scales, the class with
  // the least bias would loosen the bound of all. A mean of this kind ignores outlying biases.
  const T bias_share = biased > 0 ? std::max(weight_per_bias / biased, T(0x1p-20)) : 1;

  T largest_scale = 1;  // Sizes themselves must stay in range too.
  operand.size_floor = kTiny<T>;
  for (Index c = 0; c < operand.classes; ++c) {
    const T* row = operand.rows[c];
    const T constant = bias_size(c);
    const T scale = std::max({operand.class_scale[c], constant * bias_share, kTiny<T>});
    const V inverse = splat(1 / scale);
    for_each_vector<T>(features, [&](Index at, auto fetch) LINCLASS_INLINE_LAMBDA {
      store(feature_scale + at, larger(absolute(fetch(row)) * inverse, load(feature_scale + at)));
    });
    operand.class_scale[c] = scale;
    operand.size_floor = std::max(operand.size_floor, constant * inverse[0]);
    largest_scale = std::max(largest_scale, scale);
  }
  operand.size_limit = safe_size / largest_scale;

  const Panels<T>& panels = operand.panels;
  if (panels.data == nullptr) return -1;
  store(panels.data + panels.length * panels.stored_classes, V{});
  for (Index first = 0; first < operand.classes; first += panels.width) {
    turn(operand.rows.from(first), std::min(panels.width, operand.classes - first), features,
         panels.starting_at(first));
  }
  return -1;
}

template <class T>
Status prepare_operand(Packed<T>& model) {
  const Index bad_row =
      measure_operand(model.operand, model.safe_size, [&](Index c) { return model.bias_size[c]; });
  return bad_row < 0 ? Status{} : Status{Code::weights_not_finite, bad_row};
}

}  // namespace
}  // namespace linclass
