// Lists of Python numbers, as JSON gives them. NumPy takes several times as long to convert one as
// a small model takes to score it.
#pragma once

#include "bindings/numpy.hpp"

namespace linclass::python {

/// A float64 array from a list or tuple of floats and integers, or of equally long ones. None for
/// anything else, for more than `most` numbers, and for an integer that float64 might not hold.
py::object array_of_numbers(py::handle values, Py_ssize_t most);

}  // namespace linclass::python
