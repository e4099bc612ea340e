// The scoring calls. None of them allocates, locks or throws. A workspace that is too small is
// refused before anything is written, with the size that would do.
#pragma once

#include <atomic>

#include "core/float_environment.hpp"
#include "core/model.hpp"

namespace linclass {

struct Context {
  Workspace workspace;
  Executor* executor = nullptr;
  bool allow_screen = true;                     ///< The answer is the same either way.
  std::atomic<Index>* screened_rows = nullptr;  ///< For tests and benchmarks.
};

/// T must hold every value of the input, except that 64-bit integers may go with double.
template <class T>
Status run(const Model<T>& model, const Input& input, const Request& request,
           const Context& context);

/// The class of one row of the model's width, at a fraction of the cost of `run`. It is -1 unless
/// the model is small, the row is finite and the label is beyond doubt; `run` then has the answer.
template <class T>
LINCLASS_INLINE Index quick_label(const Model<T>& model, const T* row) {
  const Packed<T>& packed = model.packed();
  if (packed.quick_label == nullptr) return -1;
  const StandardFloats standard;
  return packed.quick_label(packed, row);
}

/// The same for weights that were never packed. Only scores, labels and distance, and no
/// thresholds.
template <class T>
Status run_plain(const Definition& definition, const Target& target, const Input& input,
                 const Request& request, const Context& context);

/// The first largest value of each row of a dense input. NaN is Code::input_not_finite.
Status argmax(const Target& target, const Input& scores, Index* out, const Context& context);

/// +1 or -1 for each value of a dense input; both zeros give +1. NaN is Code::input_not_finite.
Status sign(const Target& target, const Input& values, Index* out, const Context& context);

/// Whether the input needs a model that computes in double.
bool needs_float64(const Input& input);

}  // namespace linclass
