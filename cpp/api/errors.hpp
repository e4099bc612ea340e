// The wording of what the C interface refuses.
#pragma once

#include <new>

#include "linclass/linclass.h"
#include "linclass/types.hpp"

namespace linclass::api {

/// Fills `error`, if there is one, and returns the status. Allocates nothing.
__attribute__((cold, format(printf, 3, 4))) linclass_status fail(linclass_error* error,
                                                                 linclass_status status,
                                                                 const char* format, ...);

/// The same for a refusal by the core.
__attribute__((cold)) linclass_status explain(Status status, linclass_error* error);

/// An index for "%lld".
constexpr long long printable(Index value) { return value; }

/// Runs a function that makes a handle: make() sets *handle if it succeeds, and may allocate.
template <class Handle, class Make>
linclass_status make_handle(Handle** handle, linclass_error* error, Make make) {
  if (handle == nullptr) {
    return fail(error, LINCLASS_INVALID_ARGUMENT, "the place for the new handle is NULL");
  }
  *handle = nullptr;
  try {
    return make();
  } catch (const std::bad_alloc&) {
    return explain({Code::out_of_memory, 0}, error);
  }
}

}  // namespace linclass::api
