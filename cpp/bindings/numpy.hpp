// NumPy's C API, which costs a fraction of py::array_t for each call.
#pragma once

#include <pybind11/pybind11.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL linclass_numpy_api
#ifndef LINCLASS_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

namespace linclass::python {

namespace py = pybind11;

/// Null for anything else. Subclasses go through the Python layer, which looks for masks.
inline PyArrayObject* as_array(py::handle object) {
  return PyArray_CheckExact(object.ptr()) ? reinterpret_cast<PyArrayObject*>(object.ptr())
                                          : nullptr;
}

inline py::object owned(void* reference) {
  if (reference == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(static_cast<PyObject*>(reference));
}

}  // namespace linclass::python
