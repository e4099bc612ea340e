#include "api/errors.hpp"

#include <cstdarg>
#include <cstdio>

namespace linclass::api {

// NOLINTNEXTLINE(cert-dcl50-cpp): in this form the compiler checks each format.
linclass_status fail(linclass_error* error, linclass_status status, const char* format, ...) {
  if (error == nullptr) return status;
  error->status = status;
  error->row = -1;
  std::va_list arguments;
  va_start(arguments, format);
  (void)std::vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  return status;
}

linclass_status explain(Status status, linclass_error* error) {
  const auto in_row = [&](linclass_status code, const char* before, const char* after) {
    fail(error, code, "%s %lld%s", before, printable(status.where), after);
    if (error != nullptr) error->row = status.where;
    return code;
  };
  switch (status.code) {
    case Code::input_not_finite:
      return in_row(LINCLASS_NOT_FINITE, "x has NaN or infinity in row", "");
    case Code::invalid_sparse_row:
      return in_row(LINCLASS_INVALID_SPARSE, "row",
                    " of x has a column index out of range, or offsets that decrease or point "
                    "past the stored values");
    case Code::weights_not_finite:
      return in_row(LINCLASS_INVALID_MODEL, "weights have NaN or infinity in row", "");
    case Code::invalid_bias:
      return in_row(LINCLASS_INVALID_MODEL, "bias",
                    " is NaN or +infinity; only -infinity, a class that cannot win, is allowed");
    case Code::invalid_threshold:
      return in_row(LINCLASS_INVALID_MODEL, "threshold", " is not finite");
    case Code::no_hyperplane:
      return in_row(LINCLASS_UNSUPPORTED, "weights are all zero in row",
                    ": there is no hyperplane to be distant from");
    case Code::no_live_class:
      return fail(error, LINCLASS_INVALID_MODEL, "every bias is -infinity, so no class can win");
    case Code::no_link:
      return fail(error, LINCLASS_UNSUPPORTED,
                  "this model has no link, so its scores are not probabilities");
    case Code::out_of_memory:
      return fail(error, LINCLASS_OUT_OF_MEMORY, "out of memory");
    default:  // The interface checks for the others itself, where it knows the details.
      return fail(error, LINCLASS_INTERNAL_ERROR, "a bug in linclass: code %d, at %lld",
                  static_cast<int>(status.code), printable(status.where));
  }
}

}  // namespace linclass::api

const char* linclass_status_message(linclass_status status) {
  // clang-format off
  switch (status) {
    case LINCLASS_OK: return "success";
    case LINCLASS_INVALID_ARGUMENT: return "an argument is invalid";
    case LINCLASS_INVALID_MODEL: return "the parameters make no classifier";
    case LINCLASS_WRONG_WIDTH: return "the input has the wrong number of features";
    case LINCLASS_WRONG_TYPE: return "an array does not suit the scorer's float type";
    case LINCLASS_OUTPUT_TOO_SMALL: return "an output is too small";
    case LINCLASS_NOT_FINITE: return "the input has NaN or infinity";
    case LINCLASS_INVALID_SPARSE: return "the sparse input is corrupt";
    case LINCLASS_UNSUPPORTED: return "this model, scorer or CPU does not support that";
    case LINCLASS_CANNOT_READ: return "the file cannot be read";
    case LINCLASS_INVALID_FILE: return "the file is not a valid .lcm model";
    case LINCLASS_OUT_OF_MEMORY: return "out of memory";
    case LINCLASS_INTERNAL_ERROR: return "a bug in linclass";
  }
  // clang-format on
  return "an unknown status";
}
