#include "core/model.hpp"

#include <cmath>
#include <new>

#include "core/float_environment.hpp"
#include "core/packing.hpp"

namespace linclass {
namespace {

constexpr Status kOutOfMemory{Code::out_of_memory, 0};

/// A table of separations takes classes^2 elements, and classes^2 * features / 2 subtractions.
bool table_is_modest(Index classes, Index features) {
  return classes <= 1024 && features <= (Index{1} << 31) / (classes * classes);
}

/// With more classes, a screen of integers or the memory of a copy outweighs narrowing.
bool narrowing_pays(const Definition& definition, const Target& target) {
  const Input& weights = definition.weights;
  return definition.kind != Kind::multilabel && !fits_float32(weights.values.type) &&
         weights.rows < 20 && weights.features <= 65536 &&
         screen_for<float>(definition, target) == ScreenKind::none;
}

/// Whether float32 holds every weight to its full precision, so that narrowing is one rounding.
bool narrows_within_range(const Operand<double>& operand) {
  const auto in_range = [](double weight) {
    const double size = std::abs(weight);
    return size == 0 ||
           (size >= std::numeric_limits<float>::min() && size <= std::numeric_limits<float>::max());
  };
  for (Index c = 0; c < operand.classes; ++c) {
    if (!std::all_of(operand.rows[c], operand.rows[c] + operand.features, in_range)) return false;
  }
  return true;
}

}  // namespace

template <class T>
std::unique_ptr<Model<T>> Model<T>::build(const Definition& definition, const Target& target,
                                          Status& status) {
  status = check_definition<T>(definition);
  if (!status.ok()) return nullptr;
  status = kOutOfMemory;
  const Input& weights = definition.weights;
  // No machine holds this, and below it no size overflows.
  if (weights.features > (Index{1} << 54) / weights.rows) return nullptr;

  const StandardFloats standard;
  const bool panels = weights.rows > 1;
  auto model = pack(
      definition, target,
      {true, true, panels, definition.kind != Kind::multiclass, screen_for<T>(definition, target)},
      status);
  if constexpr (std::is_same_v<T, double>) {
    if (model && narrowing_pays(definition, target) &&
        narrows_within_range(model->packed_.operand)) {
      model->narrowed_ = Model<float>::pack(model->definition(), target,
                                            {true, true, panels, false, ScreenKind::none}, status);
    }
  }
  return status.ok() ? std::move(model) : nullptr;
}

template <class T>
std::unique_ptr<Model<T>> Model<T>::pack(const Definition& definition, const Target& target,
                                         const Parts& parts, Status& status) {
  status = kOutOfMemory;
  std::unique_ptr<Model> model(new (std::nothrow) Model(target));
  if (!model) return nullptr;
  Arena measured;
  const Index buffer_size =
      Packer<T>(definition, target, parts, measured, model->packed_).buffer_size();
  model->memory_ = Buffer(measured.needed(), Buffer::Fill::zeros);
  const Buffer buffer(buffer_size * kSizeOf<T>, Buffer::Fill::none);
  if (!model->memory_ || !buffer) return nullptr;

  Arena arena(model->memory_.memory());
  status = Packer<T>(definition, target, parts, arena, model->packed_)
               .fill(static_cast<T*>(buffer.memory().data));
  if (!status.ok()) return nullptr;
  target.kernels->get<T>().choose_quick_label(model->packed_);
  return model;
}

template <class T>
Status Model<T>::prepare_depth() const {
  if (packed_.kind != Kind::multiclass || separations() != nullptr) return {};
  const Index classes = packed_.operand.classes;
  const Index features = packed_.operand.features;
  const Index table_rows = table_is_modest(classes, features) ? classes : 0;
  std::unique_ptr<Depth> depth(new (std::nothrow) Depth);
  if (!depth) return kOutOfMemory;
  depth->memory =
      Buffer((table_rows + 1) * padded<T>(classes) * kSizeOf<T> + kCacheLine, Buffer::Fill::none);
  const Buffer buffer(padded<T>(features) * kSizeOf<T>, Buffer::Fill::none);
  if (!depth->memory || !buffer) return kOutOfMemory;

  Arena arena(depth->memory.memory());
  T* radius = arena.take<T>((table_rows + 1) * padded<T>(classes));
  std::fill_n(radius, (table_rows + 1) * padded<T>(classes), T{1});  // Harmless in the padding.
  depth->separations.radius = radius;
  if (table_rows > 0)
    depth->separations.inverse = {radius + padded<T>(classes), padded<T>(classes)};
  const StandardFloats standard;
  target_->kernels->get<T>().measure_separations(packed_, depth->separations,
                                                 static_cast<T*>(buffer.memory().data));
  publish(depth_, std::move(depth));
  return {};
}

template <class T>
Definition Model<T>::definition() const {
  const auto doubles = [](const double* data) {
    return Line{data, sizeof(double), DType::float64, false};
  };
  return {packed_.kind,      packed_.weights, doubles(packed_.bias), doubles(packed_.threshold),
          packed_.ties_high, packed_.link};
}

template class Model<float>;
template class Model<double>;

}  // namespace linclass
