#pragma once

#include "bindings/numpy.hpp"

namespace linclass::python {

/// Adds the base class of the models. Its scoring methods answer a tiny call on an array or a list
/// without a Python frame, and pass every other call, and every error, to `self._score(op, X,
/// out)`.
void add_predictor_type(py::module_& module);

}  // namespace linclass::python
