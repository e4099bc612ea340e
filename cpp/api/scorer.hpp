// What a scorer handle holds.
#pragma once

#include "api/model.hpp"
#include "core/calls.hpp"

namespace linclass::api {

/// Lends the process's pool, in a build that has one.
class PoolShare final : public Executor {
 public:
  explicit PoolShare(int threads);

  [[nodiscard]] int threads() const override { return threads_; }
  void run(int workers, Task task, void* context) override;

 private:
  int threads_;
};

}  // namespace linclass::api

struct linclass_scorer {
  linclass_model_info info;  ///< With the type that this scorer computes in.
  std::shared_ptr<linclass::api::Engines> engines;
  linclass::api::PoolShare pool;
  bool has_depth;
  const linclass::Model<float>* narrow = nullptr;  ///< Exactly one of these is set.
  const linclass::Model<double>* wide = nullptr;
  linclass::Buffer memory{};
  linclass::Context context{};

  [[nodiscard]] LINCLASS_INLINE linclass::Status run(const linclass::Input& input,
                                                     const linclass::Request& request) const {
    return narrow != nullptr ? linclass::run(*narrow, input, request, context)
                             : linclass::run(*wide, input, request, context);
  }
};
