#include "bindings/lists.hpp"

namespace linclass::python {
namespace {

/// A tuple of the items, which no other thread can change. Null unless there are 1 to `most`.
py::object items_of(PyObject* values, Py_ssize_t most) {
  if (!PyList_CheckExact(values) && !PyTuple_CheckExact(values)) return {};
  if (PySequence_Size(values) > most) return {};
  py::object items = owned(PySequence_Tuple(values));
  return PyTuple_GET_SIZE(items.ptr()) > 0 ? items : py::object();
}

bool read_number(PyObject* number, double& value) {
  if (PyFloat_CheckExact(number)) {
    value = PyFloat_AS_DOUBLE(number);
    return true;
  }
  if (!PyLong_CheckExact(number)) return false;
  constexpr long long kExactUpTo = 1LL << 53;
  int overflow = 0;
  const long long integer = PyLong_AsLongLongAndOverflow(number, &overflow);
  value = static_cast<double>(integer);
  return overflow == 0 && -kExactUpTo <= integer && integer <= kExactUpTo;
}

bool read_row(const py::object& items, Py_ssize_t length, double* to) {
  if (!items || PyTuple_GET_SIZE(items.ptr()) != length) return false;
  for (Py_ssize_t i = 0; i < length; ++i) {
    if (!read_number(PyTuple_GET_ITEM(items.ptr(), i), to[i])) return false;
  }
  return true;
}

}  // namespace

py::object array_of_numbers(py::handle values, Py_ssize_t most) {
  const py::object outer = items_of(values.ptr(), most);
  if (!outer) return py::none();
  const py::object first_row = items_of(PyTuple_GET_ITEM(outer.ptr(), 0), most);
  npy_intp shape[] = {PyTuple_GET_SIZE(outer.ptr()),
                      first_row ? PyTuple_GET_SIZE(first_row.ptr()) : 1};
  if (shape[0] > most / shape[1]) return py::none();
  auto array =
      py::reinterpret_steal<py::object>(PyArray_SimpleNew(first_row ? 2 : 1, shape, NPY_DOUBLE));
  if (!array) {
    PyErr_Clear();  // The first row may be the only long one, which NumPy will say.
    return py::none();
  }
  auto* to = static_cast<double*>(PyArray_DATA(as_array(array)));
  if (!first_row) return read_row(outer, shape[0], to) ? array : py::none();
  for (npy_intp row = 0; row < shape[0]; ++row, to += shape[1]) {
    if (!read_row(items_of(PyTuple_GET_ITEM(outer.ptr(), row), shape[1]), shape[1], to))
      return py::none();
  }
  return array;
}

}  // namespace linclass::python
