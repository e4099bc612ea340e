// The arrays that a call writes, and the refusals that the Python layer puts into words.
#pragma once

#include "bindings/source.hpp"

namespace linclass::python {

/// Raises _linclass.Refusal(reason, detail).
[[noreturn]] void refuse(const char* reason, const py::object& detail = py::none());

/// Raises what a failed status stands for.
[[noreturn]] void refuse(Status status);

inline void check(Status status) {
  if (!status.ok()) refuse(status);
}

void add_refusal_type(py::module_& module);

/// NumPy's dtype for float32, float64, int64 or bool.
PyArray_Descr* dtype_of(int type_number);

/// Stands for an axis that the result does not have.
inline constexpr Index kNoAxis = -1;

class Result {
 public:
  /// A result for each object of the source, with `columns` values if that is not kNoAxis.
  /// `out` is the caller's array, or None.
  Result(const Source& source, Index columns, PyArray_Descr* dtype, py::handle out = Py_None);

  [[nodiscard]] void* data() { return array_ ? PyArray_DATA(as_any_array()) : scalar_; }

  /// The array, or a NumPy scalar if it has no axes and is not the caller's.
  py::object take();

 private:
  [[nodiscard]] PyArrayObject* as_any_array() const {
    return reinterpret_cast<PyArrayObject*>(array_.ptr());
  }

  PyArray_Descr* dtype_;
  py::object array_;
  bool is_callers_ = false;
  alignas(8) char scalar_[8] = {};
};

}  // namespace linclass::python
