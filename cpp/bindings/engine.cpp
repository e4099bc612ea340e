#include "bindings/engine.hpp"

#include "bindings/direct_call.hpp"
#include "bindings/runtime.hpp"
#include "core/input.hpp"

namespace linclass::python {
namespace {

template <class T>
std::unique_ptr<Model<T>> build(const Definition& definition, const Target& target) {
  Status status;
  std::unique_ptr<Model<T>> model;
  {
    const WithoutGil released;
    model = Model<T>::build(definition, target, status);
  }
  check(status);
  return model;
}

template <class T>
LINCLASS_INLINE void run_request(const Model<T>& model, const Input& input,
                                 const Request& request) {
  if (request.op == Op::depth && model.packed().kind == Kind::multiclass &&
      model.separations() == nullptr) {
    check([&] {
      const WithoutGil released;
      return model.prepare_depth();
    }());
  }
  execute(estimate_nanoseconds(input, model.packed().operand.classes),
          [&](const Context& context) { return linclass::run(model, input, request, context); });
}

/// Labels a few rows one by one. False if the general call has to do them.
template <class T>
LINCLASS_INLINE bool write_quick_labels(const Model<T>& model, const Input& input,
                                        const LabelTable& table, void* out) {
  // In proportion to the time of a row; at this much, planning a call pays.
  constexpr Index kMostEffort = 1000;
  if (model.packed().quick_label == nullptr || input.rows > kMostEffort || !has_rows_of<T>(input))
    return false;
  const Index effort =
      (model.packed().operand.classes + 8) * (input.features * kSizeOf<T> / kCacheLine + 3);
  if (input.rows > 1 && input.rows * effort > kMostEffort) return false;
  for (Index row = 0; row < input.rows; ++row) {
    const Index label = quick_label(model, static_cast<const T*>(row_of(input, row).data));
    if (label < 0) return false;
    char* to = static_cast<char*>(out) + row * table.entry_size;
    if (table.entries == nullptr) {
      std::memcpy(to, &label, sizeof label);
    } else {
      std::copy_n(static_cast<const char*>(table.entries) + label * table.entry_size,
                  table.entry_size, to);
    }
  }
  return true;
}

template <class T>
PyArray_Descr* value_dtype(const Model<T>& /*model*/) {
  return dtype_of(std::is_same_v<T, float> ? NPY_FLOAT : NPY_DOUBLE);
}

Index value_columns(Op op, Kind kind, Index classes) {
  if (kind == Kind::binary)
    return op == Op::probabilities || op == Op::log_probabilities ? 2 : kNoAxis;
  return kind == Kind::multiclass && op == Op::depth ? kNoAxis : classes;
}

struct Entry {
  py::object owner;
  const Engine* engine;
  Op op;
};

py::object call_entry(PyObject* capsule, PyObject* const* arguments, Py_ssize_t count) {
  const auto& entry = *static_cast<const Entry*>(PyCapsule_GetPointer(capsule, nullptr));
  if (count != 3) throw py::type_error("expected (X, out, k)");
  Source source;
  if (!source.read(arguments[0], entry.engine->features())) return py::none();
  return entry.engine->run(entry.op, source, arguments[1], py::handle(arguments[2]).cast<Index>());
}

}  // namespace

Engine::Engine(Kind kind, py::handle weights, py::handle bias, py::handle threshold, bool ties_high,
               Link link, py::object labels)
    : labels_(std::move(labels)), label_dtype_(dtype_of(NPY_INT64)) {
  Source source;
  if (!source.read_dense(weights)) refuse("unsupported");
  const Index rows = source.input.rows;
  const auto line = [rows](py::handle values) {
    const std::optional<Line> found = values.is_none() ? Line{} : line_of(values, rows);
    if (!found) refuse("unsupported");
    return *found;
  };
  const Definition definition{kind, source.input, line(bias), line(threshold), ties_high, link};
  if (computes_in_float32(source.input)) {
    narrow_ = build<float>(definition, *settings.target);
    definition_ = narrow_->definition();
  } else {
    wide_ = build<double>(definition, *settings.target).release();
    definition_ = wide_.load()->definition();
  }
  if (labels_.is_none()) return;
  PyArrayObject* table = as_array(labels_);
  if (table == nullptr || !PyArray_IS_C_CONTIGUOUS(table) ||
      PyDataType_REFCHK(PyArray_DESCR(table)) ||
      PyArray_SIZE(table) != (kind == Kind::binary ? 2 : rows)) {
    throw py::value_error("labels must be a contiguous array of plain values, one for each class");
  }
  label_dtype_ = PyArray_DESCR(table);
  table_ = {PyArray_DATA(table), PyArray_ITEMSIZE(table)};
}

const Model<double>& Engine::wide_model() const {
  const Model<double>* model = wide_.load(std::memory_order_acquire);
  return model != nullptr ? *model : *publish(wide_, build<double>(definition_, narrow_->target()));
}

template <class Visit>
LINCLASS_INLINE py::object Engine::with_model(const Source& source, Visit visit) const {
  if (source.input.features != features()) refuse({Code::wrong_width, 0});
  return narrow_ && !needs_float64(source.input) ? visit(*narrow_) : visit(wide_model());
}

py::object Engine::run(Op op, const Source& source, py::handle out, Index k) const {
  if (op == Op::labels) return labels(source, out);
  return with_model(source, [&](const auto& model) -> py::object {
    const Kind kind = definition_.kind;
    const Index classes = definition_.weights.rows;
    if (op == Op::top_k || op == Op::top_k_probabilities) {
      if (k < 1 || k > classes) refuse({Code::invalid_k, k});
      Result labels(source, k, label_dtype_);
      Result values(source, k, value_dtype(model));
      run_request(model, source.input, {op, values.data(), labels.data(), table_, nullptr, k});
      return py::make_tuple(labels.take(), values.take());
    }
    Result result(source, value_columns(op, kind, classes), value_dtype(model), out);
    run_request(model, source.input, {op, result.data(), nullptr, {}});
    return result.take();
  });
}

py::object Engine::labels(const Source& source, py::handle out) const {
  return with_model(source, [&](const auto& model) LINCLASS_INLINE_LAMBDA -> py::object {
    const bool decisions = definition_.kind == Kind::multilabel;
    Result result(source, decisions ? classes() : kNoAxis,
                  decisions ? dtype_of(NPY_BOOL) : label_dtype_, out);
    const auto quickly = [&](const auto* small) {
      return small != nullptr && write_quick_labels(*small, source.input, table_, result.data());
    };
    if (!quickly(&model) && !quickly(model.narrowed())) {
      run_request(model, source.input, {Op::labels, nullptr, result.data(), table_});
    }
    return result.take();
  });
}

py::object Engine::nearest(const Source& source, bool with_points) const {
  if (definition_.kind != Kind::multiclass) refuse("unsupported");
  return with_model(source, [&](const auto& model) -> py::object {
    Result labels(source, kNoAxis, dtype_of(NPY_INT64));
    Result rivals(source, kNoAxis, dtype_of(NPY_INT64));
    Result depths(source, kNoAxis, value_dtype(model));
    std::optional<Result> points;
    if (with_points) points.emplace(source, features(), value_dtype(model));
    run_request(model, source.input,
                {Op::depth,
                 depths.data(),
                 labels.data(),
                 {},
                 static_cast<Index*>(rivals.data()),
                 1,
                 points ? points->data() : nullptr});
    return py::make_tuple(labels.take(), rivals.take(), depths.take(),
                          points ? points->take() : py::none());
  });
}

py::object Engine::weights(py::handle self) const {
  const Input& weights = definition_.weights;
  npy_intp shape[] = {weights.rows, weights.features};
  npy_intp strides[] = {weights.row_stride, weights.values.stride};
  py::object view =
      owned(PyArray_New(&PyArray_Type, 2, shape, narrow_ ? NPY_FLOAT : NPY_DOUBLE, strides,
                        const_cast<void*>(weights.values.data), 0, 0, nullptr));
  if (PyArray_SetBaseObject(as_array(view), self.inc_ref().ptr()) != 0)
    throw py::error_already_set();
  return view;
}

py::object direct_entry(const py::object& engine, Op op) {
  static PyMethodDef method = direct_method<call_entry>("direct");
  auto entry = std::make_unique<Entry>(Entry{engine, &engine.cast<const Engine&>(), op});
  const py::capsule capsule(entry.release(), [](void* held) { delete static_cast<Entry*>(held); });
  return owned(PyCFunction_New(&method, capsule.ptr()));
}

}  // namespace linclass::python
