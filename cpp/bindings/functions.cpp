#include "bindings/functions.hpp"

#include "bindings/direct_call.hpp"
#include "bindings/lists.hpp"
#include "bindings/runtime.hpp"
#include "core/input.hpp"

namespace linclass::python {
namespace {

constexpr Index kSigns[] = {-1, 1};
constexpr Index kLongestWidenedRow = 1 << 16;

/// `number` holds the bias if it is a single float.
std::optional<Line> bias_of(py::handle bias, const Source& weights, double& number) {
  if (bias.is_none()) return Line{};
  if (!PyFloat_Check(bias.ptr()) && !PyArray_IsScalar(bias.ptr(), Float)) {
    const std::optional<Line> line = line_of(bias, weights.input.rows);
    // The Python layer checks that float64 holds large integers.
    return line && is_64_bit_integer(line->type) ? std::nullopt : line;
  }
  number = PyFloat_AsDouble(bias.ptr());
  return Line{&number, 0, DType::float64, false};
}

/// A contiguous array as one long column, which spreads over vectors and threads.
Input as_column(Input input) {
  if (input.rows > 1 && input.row_stride != input.features * input.values.stride) return input;
  input.rows *= input.features;
  input.features = 1;
  input.row_stride = input.values.stride;
  return input;
}

template <Op kOp>
py::object plain(py::handle rows, py::handle weights, py::handle bias, py::handle out) {
  Source model;
  Source source;
  double bias_number = 0;
  if (!model.read_dense(weights) || !source.read(rows, model.input.features)) return py::none();
  const std::optional<Line> biases = bias_of(bias, model, bias_number);
  if (!biases) return py::none();
  if (source.input.features != model.input.features) refuse({Code::wrong_width, 0});

  const bool binary = model.one_object;
  const Kind kind = binary                ? Kind::binary
                    : kOp == Op::distance ? Kind::multilabel
                                          : Kind::multiclass;
  const Definition definition{kind, model.input, *biases, {}, binary, Link::none};
  const bool narrow = computes_in_float32(model.input) && !needs_float64(source.input);
  const int type = kOp == Op::labels ? NPY_INT64 : narrow ? NPY_FLOAT : NPY_DOUBLE;
  Result result(source, binary || kOp == Op::labels ? kNoAxis : model.input.rows, dtype_of(type),
                out);
  if (auto* array = reinterpret_cast<PyArrayObject*>(out.ptr()); !out.is_none()) {
    if (model.overlaps(array) ||
        (as_array(bias) != nullptr && arrays_overlap(as_array(bias), array))) {
      refuse("out_overlap");
    }
  }
  const Request request{kOp, result.data(), result.data(), {binary ? kSigns : nullptr}};
  const Target& target = *settings.target;
  execute(estimate_nanoseconds(source.input, model.input.rows), [&](const Context& context) {
    return (narrow ? run_plain<float> : run_plain<double>)(definition, target, source.input,
                                                           request, context);
  });
  return result.take();
}

py::object argmax(py::handle scores, py::handle out) {
  Source source;
  if (!source.read_dense(scores)) return py::none();
  Result result(source, kNoAxis, dtype_of(NPY_INT64), out);
  // Narrow types are widened a whole row at a time. The Python layer takes long rows in blocks.
  const DType type = source.input.values.type;
  const bool is_float = type == DType::float32 || type == DType::float64 || type == DType::bfloat16;
  if (!is_float && source.input.features > kLongestWidenedRow) refuse("unsupported");
  execute(estimate_nanoseconds(source.input, 0), [&](const Context& context) {
    return linclass::argmax(*settings.target, source.input, static_cast<Index*>(result.data()),
                            context);
  });
  return result.take();
}

/// The signs of a column-major matrix, in its own order as from NumPy, so that nothing is turned.
/// None if it holds NaN, since this order cannot tell the lowest row that does.
py::object sign_by_columns(PyArrayObject* values, Input input) {
  py::object result = owned(PyArray_New(&PyArray_Type, 2, PyArray_DIMS(values), NPY_INT64, nullptr,
                                        nullptr, 0, NPY_ARRAY_F_CONTIGUOUS, nullptr));
  auto* signs = static_cast<Index*>(PyArray_DATA(reinterpret_cast<PyArrayObject*>(result.ptr())));
  std::swap(input.rows, input.features);
  std::swap(input.row_stride, input.values.stride);
  input = as_column(input);
  bool has_nan = false;
  execute(estimate_nanoseconds(input, 0), [&](const Context& context) {
    const Status status = linclass::sign(*settings.target, input, signs, context);
    has_nan = status.code == Code::input_not_finite;
    return has_nan ? Status{} : status;
  });
  return has_nan ? py::none() : result;
}

py::object sign(py::handle values, py::handle out) {
  Source source;
  if (!source.read_dense(values)) return py::none();
  if (out.is_none() && source.input.features > 1 && is_column_major(source.input)) {
    py::object signs = sign_by_columns(as_array(values), source.input);
    if (!signs.is_none()) return signs;
  }
  Result result(source, source.input.features, dtype_of(NPY_INT64), out);
  const Input input = as_column(source.input);
  const Index per_row = source.one_object ? 1 : input.rows / std::max(source.input.rows, Index{1});
  execute(estimate_nanoseconds(input, 0), [&](const Context& context) {
    Status status =
        linclass::sign(*settings.target, input, static_cast<Index*>(result.data()), context);
    if (status.code == Code::input_not_finite) status.where /= per_row;
    return status;
  });
  return result.take();
}

template <Op kOp>
py::object call_plain(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
  if (count != 4) throw py::type_error("expected (X, weights, bias, out)");
  return plain<kOp>(arguments[0], arguments[1], arguments[2], arguments[3]);
}

template <auto kReduce>
py::object call_reduction(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
  if (count != 2) throw py::type_error("expected (values, out)");
  return kReduce(arguments[0], arguments[1]);
}

py::object call_conversion(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
  if (count != 1) throw py::type_error("expected (values)");
  return array_of_numbers(arguments[0], PY_SSIZE_T_MAX);
}

}  // namespace

void add_plain_functions(py::module_& module) {
  static PyMethodDef functions[] = {direct_method<call_plain<Op::scores>>("scores"),
                                    direct_method<call_plain<Op::labels>>("predict"),
                                    direct_method<call_plain<Op::distance>>("distance"),
                                    direct_method<call_reduction<argmax>>("argmax"),
                                    direct_method<call_reduction<sign>>("sign"),
                                    direct_method<call_conversion>("array_of_numbers"),
                                    {}};
  if (PyModule_AddFunctions(module.ptr(), functions) < 0) throw py::error_already_set();
}

}  // namespace linclass::python
