// The scoring functions: they check their arguments, and call the core.
#include "api/matrix.hpp"
#include "api/scorer.hpp"
#include "core/input.hpp"

namespace linclass::api {
namespace {

/// One of a call's outputs.
struct Room {
  void* data;
  std::size_t capacity;
  Index element_size;
};

constexpr linclass_output kNoValues{LINCLASS_FLOAT32, nullptr, 0};

/// What a function was asked for.
struct Call {
  Op op;
  Room labels;
  linclass_output values;
  Index k;

  [[nodiscard]] bool ranks() const { return op == Op::top_k || op == Op::top_k_probabilities; }
};

/// Null, or why this scorer has no such result.
LINCLASS_INLINE const char* check_kind(const linclass_scorer& scorer, const Call& call) {
  const linclass_kind kind = scorer.info.kind;
  if (call.op == Op::labels && (kind == LINCLASS_MULTILABEL) != (call.labels.element_size == 1)) {
    return "predict_multilabel is for multilabel models, and predict for the others";
  }
  if (call.ranks() && kind != LINCLASS_MULTICLASS) return "top-k is for multiclass models only";
  if (call.op == Op::distance && kind == LINCLASS_MULTICLASS) {
    return "a multiclass model has no single hyperplane to be distant from; use depth";
  }
  if (call.op == Op::depth && !scorer.has_depth) {
    return "the depth of a multiclass model needs a scorer created with the option `depth`";
  }
  return nullptr;
}

/// How many results each row has, in each output.
LINCLASS_INLINE Index columns_of(const linclass_model_info& info, const Call& call) {
  if (call.ranks()) return call.k;
  if (call.op == Op::labels || call.op == Op::depth) {
    return info.kind == LINCLASS_MULTILABEL ? info.classes : 1;
  }
  const bool linked = call.op == Op::probabilities || call.op == Op::log_probabilities;
  return info.kind == LINCLASS_BINARY && !linked ? 1 : info.classes;
}

LINCLASS_INLINE linclass_status check_room(const Room& room, const View& x, Index columns,
                                           Extent& extent, linclass_error* error) {
  const Index rows = x.input.rows;
  Index count = 0;
  if (__builtin_mul_overflow(rows, columns, &count) || count > kMostElements ||
      static_cast<std::uint64_t>(count) > room.capacity) {
    return fail(error, LINCLASS_OUTPUT_TOO_SMALL,
                "an output has room for %zu values, but the result is %lld x %lld", room.capacity,
                printable(rows), printable(columns));
  }
  extent = {room.data, count * room.element_size};
  if ((room.data == nullptr && rows > 0) || (extent.first & (room.element_size - 1)) != 0) {
    return fail(error, LINCLASS_INVALID_ARGUMENT, "an output is NULL, or not aligned");
  }
  if (x.overlaps(extent)) return fail(error, LINCLASS_INVALID_ARGUMENT, "an output overlaps x");
  return LINCLASS_OK;
}

LINCLASS_INLINE linclass_status check_outputs(const linclass_model_info& info, const Call& call,
                                              const View& x, linclass_error* error) {
  if (call.ranks() && (call.k < 1 || call.k > info.classes)) {
    return fail(error, LINCLASS_INVALID_ARGUMENT, "k must be from 1 to the %lld classes, not %lld",
                printable(info.classes), printable(call.k));
  }
  const Index columns = columns_of(info, call);
  Extent labels;
  if (call.op == Op::labels || call.ranks()) {
    const linclass_status status = check_room(call.labels, x, columns, labels, error);
    if (call.op == Op::labels || status != LINCLASS_OK) return status;
  }
  const bool wide = info.type == LINCLASS_FLOAT64;
  if (call.values.type != info.type) {
    return fail(error, LINCLASS_WRONG_TYPE, "the output must be %s",
                wide ? "double, since this scorer computes in float64"
                     : "float, unless the scorer is created with the option `float64`");
  }
  const Room room{call.values.values, call.values.capacity, wide ? 8 : 4};
  Extent values;
  if (const auto status = check_room(room, x, columns, values, error)) return status;
  if (values.overlaps(labels)) return fail(error, LINCLASS_INVALID_ARGUMENT, "the outputs overlap");
  return LINCLASS_OK;
}

/// Inlined, so that each function keeps only its own checks.
LINCLASS_INLINE linclass_status score(linclass_scorer* scorer, const linclass_matrix* matrix,
                                      const Call& call, linclass_error* error) {
  if (scorer == nullptr || matrix == nullptr) {
    return fail(error, LINCLASS_INVALID_ARGUMENT, "the scorer or x is NULL");
  }
  const linclass_model_info& info = scorer->info;
  if (const char* problem = check_kind(*scorer, call)) {
    return fail(error, LINCLASS_UNSUPPORTED, "%s", problem);
  }
  View x;
  if (const char* problem = view_matrix(*matrix, x)) {
    return fail(error, LINCLASS_INVALID_ARGUMENT, "x %s", problem);
  }
  if (x.input.features != info.features) {
    return fail(error, LINCLASS_WRONG_WIDTH, "x is %lld x %lld, but the model has %lld features",
                printable(x.input.rows), printable(x.input.features), printable(info.features));
  }
  if (info.type == LINCLASS_FLOAT32 && !fits_float32(x.input.values.type)) {
    return fail(error, LINCLASS_WRONG_TYPE,
                "float32 cannot hold every value of the type of x; create the scorer with the "
                "option `float64`");
  }
  if (const auto status = check_outputs(info, call, x, error)) return status;
  const Status status =
      scorer->run(x.input, {call.op, call.values.values, call.labels.data, {}, nullptr, call.k});
  return status.ok() ? LINCLASS_OK : explain(status, error);
}

/// The class of x if it is one plain row whose label the core can prove at once; otherwise -1.
template <class T>
LINCLASS_INLINE Index try_one_row(const Model<T>& model, const linclass_matrix& x,
                                  const std::int64_t* out) {
  const Index features = model.packed().operand.features;
  const Extent row(x.values, features * kSizeOf<T>);
  const Extent label(out, sizeof *out);
  const bool plain = x.rows == 1 && x.columns == features && x.layout == LINCLASS_DENSE &&
                     x.type == (sizeof(T) == 4 ? LINCLASS_FLOAT32 : LINCLASS_FLOAT64) &&
                     x.column_stride == 1 && x.values != nullptr && row.first % alignof(T) == 0 &&
                     out != nullptr && label.first % sizeof *out == 0 && !row.overlaps(label);
  return plain ? quick_label(model, static_cast<const T*>(x.values)) : -1;
}

/// Apart, so that one row does not pay for setting up this call.
LINCLASS_NOINLINE linclass_status predict_rows(linclass_scorer* scorer, const linclass_matrix* x,
                                               std::int64_t* classes, std::size_t capacity,
                                               linclass_error* error) {
  return score(scorer, x, {Op::labels, {classes, capacity, 8}, kNoValues, 1}, error);
}

}  // namespace
}  // namespace linclass::api

using linclass::Op;
using namespace linclass::api;

linclass_status linclass_predict(linclass_scorer* scorer, const linclass_matrix* x,
                                 int64_t* classes, size_t capacity, linclass_error* error) {
  if (scorer != nullptr && x != nullptr && capacity > 0) {
    const int64_t label = scorer->narrow != nullptr ? try_one_row(*scorer->narrow, *x, classes)
                                                    : try_one_row(*scorer->wide, *x, classes);
    if (label >= 0) {
      *classes = label;
      return LINCLASS_OK;
    }
  }
  return predict_rows(scorer, x, classes, capacity, error);
}

linclass_status linclass_predict_multilabel(linclass_scorer* scorer, const linclass_matrix* x,
                                            uint8_t* decisions, size_t capacity,
                                            linclass_error* error) {
  return score(scorer, x, {Op::labels, {decisions, capacity, 1}, kNoValues, 1}, error);
}

linclass_status linclass_scores(linclass_scorer* scorer, const linclass_matrix* x,
                                linclass_output scores, linclass_error* error) {
  return score(scorer, x, {Op::scores, {}, scores, 1}, error);
}

linclass_status linclass_probabilities(linclass_scorer* scorer, const linclass_matrix* x,
                                       linclass_output probabilities, linclass_error* error) {
  return score(scorer, x, {Op::probabilities, {}, probabilities, 1}, error);
}

linclass_status linclass_log_probabilities(linclass_scorer* scorer, const linclass_matrix* x,
                                           linclass_output logarithms, linclass_error* error) {
  return score(scorer, x, {Op::log_probabilities, {}, logarithms, 1}, error);
}

linclass_status linclass_top_k(linclass_scorer* scorer, const linclass_matrix* x, int64_t k,
                               int64_t* classes, size_t capacity, linclass_output scores,
                               linclass_error* error) {
  return score(scorer, x, {Op::top_k, {classes, capacity, 8}, scores, k}, error);
}

linclass_status linclass_top_k_probabilities(linclass_scorer* scorer, const linclass_matrix* x,
                                             int64_t k, int64_t* classes, size_t capacity,
                                             linclass_output probabilities, linclass_error* error) {
  return score(scorer, x, {Op::top_k_probabilities, {classes, capacity, 8}, probabilities, k},
               error);
}

linclass_status linclass_distance(linclass_scorer* scorer, const linclass_matrix* x,
                                  linclass_output distances, linclass_error* error) {
  return score(scorer, x, {Op::distance, {}, distances, 1}, error);
}

linclass_status linclass_depth(linclass_scorer* scorer, const linclass_matrix* x,
                               linclass_output depths, linclass_error* error) {
  return score(scorer, x, {Op::depth, {}, depths, 1}, error);
}
