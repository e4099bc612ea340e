// Lays a model out in an arena, and fills it. A Model keeps the result; a plain call makes one in
// its workspace.
#pragma once

#include "core/input.hpp"
#include "core/target.hpp"

namespace linclass {

/// The optional parts of a packed model.
struct Parts {
  bool operand;   ///< Without it, the weights stay as they are and must be streamed.
  bool own_rows;  ///< Needed unless the weights are rows of T that outlive the model.
  bool panels;
  bool norms;
  ScreenKind screen;
};

template <class T>
Status check_definition(const Definition& definition) {
  const Input& weights = definition.weights;
  const bool competing = definition.kind == Kind::multiclass;
  if (weights.rows < 1 || weights.rows > kMaxClasses || weights.features < 1 ||
      (definition.kind == Kind::binary && weights.rows != 1)) {
    return {Code::invalid_shape, 0};
  }
  const Link link = definition.link;
  const bool link_fits =
      competing ? link != Link::logistic : link != Link::softmax && link != Link::ovr;
  if (weights.layout != Layout::dense || !link_fits ||
      (competing && definition.threshold.data != nullptr) ||
      (sizeof(T) == 4 && !fits_float32(weights.values.type))) {
    return {Code::unsupported, 0};
  }
  return {};
}

/// Only its shape.
inline WordScreen word_screen_of(const Input& weights) {
  WordScreen screen{weights.rows, weights.features};
  screen.length = screen.second_half() + std::max(screen.overlap(), Index{1});
  return screen;
}

template <class T>
class Packer {
 public:
  /// Carves what the model keeps. Nothing is written until `fill`.
  Packer(const Definition& definition, const Target& target, Parts parts, Arena& arena,
         Packed<T>& model)
      : definition_(definition), target_(target), parts_(parts), model_(model) {
    const Index classes = definition.weights.rows;
    const Index features = definition.weights.features;
    // The screen reads whole vectors of 32-bit lanes, and has an entry for its centre.
    const Index slots = padded<std::int32_t>(classes + 1);
    model.kind = definition.kind;
    model.ties_high = definition.ties_high;
    model.link = definition.link;
    model.weights = definition.weights;
    model.bias = arena.take<double>(slots);
    model.decision_bias = model.score_bias = arena.take<T>(slots);
    if (definition.threshold.data != nullptr) {
      model.threshold = arena.take<double>(slots);
      model.decision_bias = arena.take<T>(slots);
    }
    model.bias_size = arena.take<T>(slots);
    if (parts.norms) model.norm = arena.take<T>(slots);
    if (!parts.operand) return;

    const TileShape& shape = kernels().shape;
    if (has_bytes()) carve_screen(arena, slots, shape);
    if (parts.screen == ScreenKind::words) carve_words(arena);
    model.operand = carve_operand<T>(arena, classes, features, shape, parts.panels);
    if (parts.own_rows) {
      const Index stride = features < shape.lanes ? features : padded<T>(features);
      rows_ = {arena.take<T>((classes + (has_bytes() ? 1 : 0)) * stride), stride};
      model.weights = dense_input<T>(rows_, classes, features);
    }
    model.operand.rows = {static_cast<const T*>(model.weights.values.data),
                          model.weights.row_stride / kSizeOf<T>};
  }

  /// The elements of T that `fill` needs for itself.
  [[nodiscard]] Index buffer_size() const {
    const Input& weights = definition_.weights;
    return std::max({2 * kRefineChunk, load_buffer_size<T>(kCopiedRows, kCopiedFeatures),
                     parts_.screen != ScreenKind::none
                         ? screen_buffer_size<T>(weights.rows, weights.features)
                         : 0});
  }

  /// With a screen, the arena must have been zeroed.
  Status fill(T* buffer) {
    if (const Status status = kernels().read_biases(definition_, model_); !status.ok())
      return status;
    if (parts_.operand) {
      if (parts_.own_rows) kernels().copy_rows(definition_.weights, rows_, buffer);
      if (const Status status = kernels().prepare_operand(model_); !status.ok()) return status;
    }
    if (parts_.norms) kernels().measure_norms(model_, buffer);
    if (parts_.screen == ScreenKind::words) kernels().prepare_words(model_, buffer);
    if (has_bytes()) {
      kernels().prepare_screen(model_, target_.screen->get<T>().format, rows_[model_.weights.rows],
                               buffer);
    }
    return {};
  }

 private:
  [[nodiscard]] const Kernels<T>& kernels() const { return target_.kernels->get<T>(); }

  [[nodiscard]] bool has_bytes() const { return parts_.screen == ScreenKind::bytes; }

  void carve_words(Arena& arena) {
    WordScreen& words = model_.words;
    words = word_screen_of(definition_.weights);
    const Index stride = words.has_class_lanes() ? padded<WordPair>(words.classes) : words.classes;
    words.weights = {arena.take<WordPair>(words.length * stride), stride};
    words.feature_gain = arena.take<float>(words.features);
  }

  void carve_screen(Arena& arena, Index slots, const TileShape& shape) {
    const Input& weights = definition_.weights;
    Screen<T>& screen = model_.screen;
    screen.correction = arena.take<std::int32_t>(slots);
    screen.feature_gain = arena.take<T>(weights.features);
    screen.step = arena.take<T>(slots);
    screen.class_error = arena.take<T>(slots);
    screen.class_size = arena.take<T>(slots);
    screen.panels = carve_panels<std::int32_t>(arena, weights.rows, divide_up(weights.features, 4),
                                               shape.lanes * kSizeOf<T> / 4, shape.panel_vectors);
    screen.peak_count = divide_up(weights.rows, screen.panels.width) * shape.lanes;
    screen.peak_error = arena.take<T>(screen.peak_count);
  }

  const Definition& definition_;
  const Target& target_;
  Parts parts_;
  Packed<T>& model_;
  Block<T> rows_{};
};

template <class T>
ScreenKind screen_for(const Definition& definition, const Target& target) {
  if (definition.kind != Kind::multiclass || target.screen == nullptr) return ScreenKind::none;
  const ScreenKernel<T>& kernel = target.screen->get<T>();
  return best_screen(definition.weights.rows, definition.weights.features,
                     target.kernels->get<T>().shape, kernel.format, kernel.rank_words != nullptr);
}

}  // namespace linclass
