#pragma once

#include "subject.hpp"

namespace test {

/// Expects exact labels and signs, and values within the error bound of a dot product.
void verify(const Problem& problem, const Input& input, const Answer& answer);

}  // namespace test
