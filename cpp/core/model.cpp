#include "core/model.hpp"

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
  std::unique_ptr<Model> model(new (std::nothrow) Model(target));
  if (!model) return nullptr;

  const StandardFloats standard;
  const Parts parts{true, true, weights.rows > 1, definition.kind != Kind::multiclass,
                    screen_for<T>(definition, target)};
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
