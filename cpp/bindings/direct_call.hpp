// Functions that Python calls without pybind11's dispatch, which takes as long as a small call.
#pragma once

#include <exception>
#include <new>

#include "bindings/numpy.hpp"

namespace linclass::python {

using DirectFunction = py::object (*)(PyObject* self, PyObject* const* arguments, Py_ssize_t count);

template <DirectFunction kFunction>
PyObject* call_directly(PyObject* self, PyObject* const* arguments, Py_ssize_t count) {
  try {
    return kFunction(self, arguments, count).release().ptr();
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const py::builtin_exception& error) {
    error.set_error();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

template <DirectFunction kFunction>
PyMethodDef direct_method(const char* name) {
  return {name,
          reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call_directly<kFunction>)),
          METH_FASTCALL, nullptr};
}

}  // namespace linclass::python
