#include "bindings/result.hpp"

#include <algorithm>
#include <new>

namespace linclass::python {
namespace {

PyObject* refusal_type = nullptr;

const char* name_of(Code code) {
  // clang-format off
  switch (code) {
    case Code::input_not_finite: return "input_not_finite";
    case Code::invalid_sparse_row: return "invalid_sparse_row";
    case Code::weights_not_finite: return "weights_not_finite";
    case Code::invalid_bias: return "invalid_bias";
    case Code::invalid_threshold: return "invalid_threshold";
    case Code::no_live_class: return "no_live_class";
    case Code::invalid_shape: return "invalid_shape";
    case Code::wrong_width: return "wrong_width";
    case Code::no_hyperplane: return "no_hyperplane";
    case Code::no_link: return "no_link";
    case Code::invalid_k: return "invalid_k";
    default: return "unsupported";
  }
  // clang-format on
}

/// Null if the array can be written in place as it is.
const char* fault_of(py::handle out, int axes, const npy_intp* shape, PyArray_Descr* dtype,
                     const Source& source) {
  if (!PyArray_Check(out.ptr())) return "out_type";
  auto* array = reinterpret_cast<PyArrayObject*>(out.ptr());
  if (PyArray_DESCR(array) != dtype && PyArray_EquivTypes(PyArray_DESCR(array), dtype) == 0)
    return "out_dtype";
  if (PyArray_NDIM(array) != axes || !std::equal(shape, shape + axes, PyArray_DIMS(array)))
    return "out_shape";
  if (!PyArray_ISWRITEABLE(array)) return "out_read_only";
  if (!PyArray_IS_C_CONTIGUOUS(array) || !PyArray_ISALIGNED(array)) return "out_layout";
  return source.overlaps(array) ? "out_overlap" : nullptr;
}

}  // namespace

void add_refusal_type(py::module_& module) {
  refusal_type = PyErr_NewException("linclass._linclass.Refusal", nullptr, nullptr);
  module.attr("Refusal") = py::handle(refusal_type);
}

void refuse(const char* reason, const py::object& detail) {
  PyErr_SetObject(refusal_type, py::make_tuple(reason, detail).ptr());
  throw py::error_already_set();
}

void refuse(Status status) {
  if (status.code == Code::cancelled) throw py::error_already_set();  // From a signal handler.
  if (status.code == Code::out_of_memory) throw std::bad_alloc();
  refuse(name_of(status.code), py::int_(status.where));
}

PyArray_Descr* dtype_of(int type_number) {
  // Built-in dtypes live as long as NumPy does.
  PyArray_Descr* dtype = PyArray_DescrFromType(type_number);
  Py_DECREF(dtype);
  return dtype;
}

Result::Result(const Source& source, Index columns, PyArray_Descr* dtype, py::handle out)
    : dtype_(dtype) {
  npy_intp shape[2] = {};
  int axes = 0;
  if (!source.one_object) shape[axes++] = source.input.rows;
  if (columns != kNoAxis) shape[axes++] = columns;
  if (!out.is_none()) {
    if (const char* fault = fault_of(out, axes, shape, dtype, source)) {
      refuse(fault, py::make_tuple(owned(PyArray_IntTupleFromIntp(axes, shape)),
                                   py::handle(reinterpret_cast<PyObject*>(dtype))));
    }
    array_ = py::reinterpret_borrow<py::object>(out);
    is_callers_ = true;
  } else if (axes > 0 || !PyTypeNum_ISNUMBER(dtype->type_num) ||
             PyDataType_ELSIZE(dtype) > npy_intp{sizeof scalar_}) {
    Py_INCREF(dtype);
    array_ = owned(
        PyArray_NewFromDescr(&PyArray_Type, dtype, axes, shape, nullptr, nullptr, 0, nullptr));
  }
}

py::object Result::take() {
  if (!array_) return owned(PyArray_Scalar(scalar_, dtype_, nullptr));
  if (is_callers_ || PyArray_NDIM(as_any_array()) > 0) return std::move(array_);
  return owned(PyArray_ToScalar(data(), as_any_array()));
}

}  // namespace linclass::python
