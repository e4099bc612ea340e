// The functions on plain arrays. Each returns None for input that the Python layer has to convert.
#pragma once

#include "bindings/result.hpp"

namespace linclass::python {

void add_plain_functions(py::module_& module);

}  // namespace linclass::python
