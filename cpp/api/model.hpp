// What a model handle holds.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "api/errors.hpp"
#include "core/model.hpp"

namespace linclass::api {

/// The packed forms of one classifier, which its handle and its scorers share.
struct Engines {
  Engines() = default;
  Engines(const Engines&) = delete;
  Engines& operator=(const Engines&) = delete;
  ~Engines() { delete wide.load(); }

  std::unique_ptr<Model<float>> narrow;       ///< Null if the weights are float64.
  std::atomic<Model<double>*> wide{nullptr};  ///< Otherwise made when a scorer first asks.
};

/// What only a file gives a model.
struct Names {
  std::vector<std::string> labels;
  std::vector<std::int64_t> integer_labels;
  std::vector<std::string> features;
};

/// May throw std::bad_alloc.
linclass_status build_model(const Definition& definition, Names names, linclass_model** model,
                            linclass_error* error);

}  // namespace linclass::api

struct linclass_model {
  linclass_model_info info;
  linclass::api::Names names;
  std::shared_ptr<linclass::api::Engines> engines;
};
