// Builds models, and answers questions about them.
#include "api/model.hpp"

#include <cstdlib>
#include <utility>

#include "api/matrix.hpp"

namespace linclass::api {
namespace {

// The constants of the C interface, of files and of the core convert by a cast.
static_assert(static_cast<int>(Kind::multiclass) == LINCLASS_MULTICLASS &&
              static_cast<int>(Kind::binary) == LINCLASS_BINARY &&
              static_cast<int>(Kind::multilabel) == LINCLASS_MULTILABEL);
static_assert(static_cast<int>(Link::none) == LINCLASS_NO_LINK &&
              static_cast<int>(Link::softmax) == LINCLASS_SOFTMAX &&
              static_cast<int>(Link::logistic) == LINCLASS_LOGISTIC &&
              static_cast<int>(Link::ovr) == LINCLASS_OVR &&
              static_cast<int>(Link::modified_huber) == LINCLASS_MODIFIED_HUBER);

/// The best target, or the one that the environment names. Null after a failure.
const Target* choose_target(linclass_error* error) {
  const char* name = std::getenv("LINCLASS_ISA");  // NOLINT(concurrency-mt-unsafe)
  if (name == nullptr || *name == '\0') return available_target(0);
  if (const Target* target = find_target(name)) return target;
  std::string names;
  for (int i = 0; const Target* target = available_target(i); ++i) {
    names.append(i > 0 ? ", " : "").append(target->name);
  }
  fail(error, LINCLASS_UNSUPPORTED, "LINCLASS_ISA is \"%.64s\", but this CPU runs only %s", name,
       names.c_str());
  return nullptr;
}

linclass_model_info describe(const Definition& definition, const Target& target) {
  const bool high = definition.ties_high;
  const linclass_ties by_order = high ? LINCLASS_TIES_LAST : LINCLASS_TIES_FIRST;
  const linclass_ties by_side = high ? LINCLASS_TIES_POSITIVE : LINCLASS_TIES_NEGATIVE;
  return {static_cast<linclass_kind>(definition.kind),
          definition.weights.values.type == DType::float64 ? LINCLASS_FLOAT64 : LINCLASS_FLOAT32,
          definition.weights.features,
          definition.kind == Kind::binary ? 2 : definition.weights.rows,
          definition.kind == Kind::multiclass ? by_order : by_side,
          static_cast<linclass_link>(definition.link),
          target.name};
}

linclass_status view_parameters(const linclass_matrix& matrix, const char* name, View& view,
                                linclass_error* error) {
  const char* problem = view_matrix(matrix, view);
  if (problem == nullptr && (matrix.layout != LINCLASS_DENSE || matrix.type >= LINCLASS_INT8)) {
    problem = "must be dense, and of a floating-point type";
  }
  if (problem == nullptr) return LINCLASS_OK;
  return fail(error, LINCLASS_INVALID_ARGUMENT, "the %s matrix %s", name, problem);
}

/// A bias or a threshold. One that was left as zeros gives a line without data.
linclass_status view_per_row(const linclass_matrix& matrix, const char* name, Index rows,
                             Line& line, linclass_error* error) {
  if (matrix.values == nullptr && matrix.rows == 0 && matrix.columns == 0) return LINCLASS_OK;
  View view;
  if (const auto status = view_parameters(matrix, name, view, error)) return status;
  if (matrix.rows != 1 || matrix.columns != rows) {
    return fail(error, LINCLASS_INVALID_MODEL,
                "the %s is %lld x %lld, but the weights need 1 x %lld", name,
                printable(matrix.rows), printable(matrix.columns), printable(rows));
  }
  line = view.input.values;
  return LINCLASS_OK;
}

/// Null, or why these choices do not go together.
const char* check_choices(const linclass_definition& given) {
  if (given.kind < LINCLASS_MULTICLASS || given.kind > LINCLASS_MULTILABEL) return "unknown kind";
  if (given.link < LINCLASS_NO_LINK || given.link > LINCLASS_MODIFIED_HUBER) return "unknown link";
  if (given.ties < LINCLASS_TIES_DEFAULT || given.ties > LINCLASS_TIES_POSITIVE) {
    return "unknown tie rule";
  }
  const bool competing = given.kind == LINCLASS_MULTICLASS;
  if (given.ties != LINCLASS_TIES_DEFAULT && competing != (given.ties <= LINCLASS_TIES_LAST)) {
    return "ties are FIRST or LAST for a multiclass model, and NEGATIVE or POSITIVE for others";
  }
  if (competing && given.weights.rows == 1) {
    return "one row of weights would always give class 0; use the kind LINCLASS_BINARY";
  }
  return nullptr;
}

linclass_status create(const linclass_definition& given, linclass_model** model,
                       linclass_error* error) {
  View weights;
  if (const auto status = view_parameters(given.weights, "weight", weights, error)) return status;
  if (const char* problem = check_choices(given)) {
    return fail(error, LINCLASS_INVALID_MODEL, "%s", problem);
  }
  Definition definition;
  definition.kind = static_cast<Kind>(given.kind);
  definition.weights = weights.input;
  definition.link = static_cast<Link>(given.link);
  definition.ties_high = given.kind == LINCLASS_MULTICLASS ? given.ties == LINCLASS_TIES_LAST
                                                           : given.ties != LINCLASS_TIES_NEGATIVE;
  const Index rows = given.weights.rows;
  if (const auto status = view_per_row(given.bias, "bias", rows, definition.bias, error)) {
    return status;
  }
  const auto status = view_per_row(given.threshold, "threshold", rows, definition.threshold, error);
  return status != LINCLASS_OK ? status : build_model(definition, {}, model, error);
}

const char* text_at(const std::vector<std::string>& texts, Index index, std::size_t* size) {
  if (index < 0 || index >= static_cast<Index>(texts.size())) return nullptr;
  const std::string& text = texts[static_cast<std::size_t>(index)];
  if (size != nullptr) *size = text.size();
  return text.c_str();
}

}  // namespace

linclass_status build_model(const Definition& definition, Names names, linclass_model** model,
                            linclass_error* error) {
  const Target* target = choose_target(error);
  if (target == nullptr) return LINCLASS_UNSUPPORTED;
  const linclass_model_info info = describe(definition, *target);
  auto engines = std::make_shared<Engines>();
  Status status;
  if (info.type == LINCLASS_FLOAT64) {
    engines->wide = Model<double>::build(definition, *target, status).release();
  } else {
    engines->narrow = Model<float>::build(definition, *target, status);
  }
  if (status.code == Code::invalid_shape) {
    return fail(error, LINCLASS_INVALID_MODEL,
                "the weights are %lld x %lld, but need at least one column, and one row if binary "
                "or else from 1 to %lld",
                printable(definition.weights.rows), printable(info.features),
                printable(kMaxClasses));
  }
  if (status.code == Code::unsupported) {
    return fail(error, LINCLASS_INVALID_MODEL, "%s",
                definition.kind == Kind::multiclass
                    ? "a multiclass model takes no threshold, and no logistic link"
                    : "the softmax and ovr links are for multiclass models only");
  }
  if (!status.ok()) return explain(status, error);
  *model = new linclass_model{info, std::move(names), std::move(engines)};
  return LINCLASS_OK;
}

}  // namespace linclass::api

using namespace linclass::api;

const char* linclass_version() { return LINCLASS_VERSION; }

linclass_status linclass_model_create(const linclass_definition* definition, linclass_model** model,
                                      linclass_error* error) {
  return make_handle(model, error, [&] {
    return definition != nullptr ? create(*definition, model, error)
                                 : fail(error, LINCLASS_INVALID_ARGUMENT, "the definition is NULL");
  });
}

void linclass_model_free(linclass_model* model) { delete model; }

const linclass_model_info* linclass_model_describe(const linclass_model* model) {
  return model != nullptr ? &model->info : nullptr;
}

const char* linclass_model_label(const linclass_model* model, int64_t index, size_t* size) {
  return model != nullptr ? text_at(model->names.labels, index, size) : nullptr;
}

const char* linclass_model_feature_name(const linclass_model* model, int64_t index, size_t* size) {
  return model != nullptr ? text_at(model->names.features, index, size) : nullptr;
}

const int64_t* linclass_model_integer_labels(const linclass_model* model) {
  if (model == nullptr || model->names.integer_labels.empty()) return nullptr;
  return model->names.integer_labels.data();
}
