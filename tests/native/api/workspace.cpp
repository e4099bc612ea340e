// A scorer's memory never grows, so it must suit every call that the planner can lay out. This asks
// the core for the size of far more calls than could be run.
#include <cstdlib>
#include <random>

#include "api/scorer.hpp"
#include "common.hpp"
#include "core/input.hpp"

namespace test {
namespace {

using linclass::Index;

class Sizes {
 public:
  /// From 1 to about `most`, evenly in the logarithm.
  Index up_to(Index most) {
    const double share = static_cast<double>(random_()) / std::mt19937::max();
    return std::lround(std::pow(most, share));
  }
  int below(int end) { return static_cast<int>(random_() % end); }

 private:
  std::mt19937 random_{1};
};

linclass::Input draw_input(Index features, Sizes& sizes) {
  using linclass::DType;
  linclass::Input input;
  input.rows = sizes.up_to(sizes.below(2) == 0 ? 300 : 10'000'000) - 1;
  input.features = features;
  const DType types[] = {DType::uint8,   DType::int16,   DType::float16,
                         DType::float32, DType::float32, DType::float64};
  const DType type = types[sizes.below(std::size(types))];
  const Index step = linclass::size_of(type) * (sizes.below(3) == 0 ? 2 : 1);
  input.values = {nullptr, step, type, false};
  input.row_stride = step * features * sizes.below(3);
  const int layout = sizes.below(3);
  if (layout == 1) {
    input.row_stride = step;
    input.values.stride = step * (input.rows + sizes.below(2));
  } else if (layout == 2) {
    input.layout = linclass::Layout::csr;
    input.indices = input.offsets = {nullptr, 8, DType::int64, false};
    input.stored = input.rows * sizes.up_to(2 * features);
  }
  return input;
}

void test_scorer(linclass_scorer& scorer, Sizes& sizes) {
  const auto available = static_cast<Index>(scorer.context.workspace.size);
  scorer.context.workspace = {};
  int sized = 0;
  for (int call = 0; call < 600; ++call) {
    const linclass::Input input = draw_input(scorer.info.features, sizes);
    linclass::Request request;
    request.op =
        sizes.below(4) == 0 ? linclass::Op::labels : static_cast<linclass::Op>(sizes.below(8));
    request.k = sizes.up_to(scorer.info.classes);
    const linclass::Status status = scorer.run(input, request);
    if (status.code != linclass::Code::workspace_too_small) continue;
    ++sized;
    if (!EXPECT(status.where <= available, status.where, available, "rows", input.rows, "op",
                static_cast<int>(request.op), "k", request.k, "strides", input.row_stride,
                input.values.stride, "type", static_cast<int>(input.values.type))) {
      return;
    }
  }
  EXPECT(sized > 200);
}

}  // namespace

void test_workspace() {
  const std::vector<float> weights = noise<float>(100'000, 1);
  const std::vector<double> wide_weights(weights.begin(), weights.end());
  Sizes sizes;
  for (int i = 0; const linclass::Target* target = linclass::available_target(i); ++i) {
    setenv("LINCLASS_ISA", target->name, 1);
    for (int round = 0; round < 120; ++round) {
      const Index classes = sizes.up_to(3000);
      const Index features = sizes.up_to(static_cast<Index>(weights.size()) / classes);
      const auto many = sizes.below(4) == 0 ? LINCLASS_MULTILABEL : LINCLASS_MULTICLASS;
      const Classifier model(definition_of(classes == 1 ? LINCLASS_BINARY : many,
                                           round % 3 == 0
                                               ? dense(wide_weights.data(), classes, features)
                                               : dense(weights.data(), classes, features),
                                           LINCLASS_MODIFIED_HUBER));
      const linclass::ScorerOptions options{1 + sizes.below(3), sizes.below(2), classes < 200};
      situation = text(target->name, features, "x", classes, "threads", options.threads);
      test_scorer(*Scorer(model, options).get(), sizes);
    }
  }
  unsetenv("LINCLASS_ISA");
}

}  // namespace test
