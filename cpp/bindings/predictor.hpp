#pragma once

#include "bindings/numpy.hpp"

namespace linclass::python {

/// Adds the base class of the models. Its `predict` answers a tiny call on an array without a
/// Python frame, and passes every other call, and every error, to `self._score("labels", X, out)`.
void add_predictor_type(py::module_& module);

}  // namespace linclass::python
