// The functions on plain arrays. Each returns None for input that the Python layer has to convert.
#pragma once

#include "bindings/result.hpp"

namespace linclass::python {

template <Op kOp>
py::object plain(py::handle rows, py::handle weights, py::handle bias, py::handle out);

py::object argmax(py::handle scores, py::handle out);
py::object sign(py::handle values, py::handle out);

}  // namespace linclass::python
