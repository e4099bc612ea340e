// Bad input gets the status that names its cause, and the lowest row that has it.
#include <cmath>
#include <limits>

#include "../expect.hpp"
#include "suites.hpp"

namespace test {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

bool is(Status status, Code code, Index where) {
  return status.code == code && status.where == where;
}

template <class T>
T& element(const linclass::Line& line, Index offset) {
  return *reinterpret_cast<T*>(static_cast<char*>(const_cast<void*>(line.data)) + offset);
}

void spoil(const Input& input, Index row, Index feature, double value) {
  const Index offset = input.layout == linclass::Layout::csr
                           ? element<std::int32_t>(input.offsets, 4 * row) * input.values.stride
                           : row * input.row_stride + feature * input.values.stride;
  if (input.values.type == DType::float64) {
    element<double>(input.values, offset) = value;
  } else {
    element<float>(input.values, offset) = static_cast<float>(value);
  }
}

void test_bad_rows(const Target& target, Problem problem, Random& random) {
  // Even behind weights that are all zero.
  const Index feature = random.below(problem.features);
  for (Index c = 0; c < problem.classes; ++c) problem.weights.at(c, feature) = 0;
  const Stored weights(problem.weights, problem.weight_type, Arrangement::row_major, random);
  const Subject model(problem, weights, target, Form::model);
  const Subject plain(problem, weights, target, Form::plain);
  const Op own = problem.kind == Kind::multiclass ? Op::top_k : Op::distance;
  const auto expect_refusal = [&](const Input& input, Code code, Index row) {
    for (const Op op : {Op::labels, Op::scores, Op::depth, Op::probabilities, own}) {
      const Status status = model.ask(op, input).status;
      EXPECT(is(status, code, row), "op", static_cast<int>(op), "row", row, status.where);
    }
    for (const Op op : {Op::labels, Op::scores}) EXPECT(is(plain.ask(op, input).status, code, row));
  };

  const Index row = random.below(problem.rows);
  for (const Arrangement arrangement :
       {Arrangement::row_major, Arrangement::column_major, Arrangement::csr32}) {
    const Stored x(problem.x, problem.x_type, arrangement, random);
    spoil(x.input, problem.rows - 1, 0, kNaN);
    spoil(x.input, row, feature, random.pick<double>({kNaN, INFINITY, -INFINITY}));
    expect_refusal(x.input, Code::input_not_finite, row);
  }
  for (const Index column : {Index{-1}, problem.features}) {
    const Stored x(problem.x, problem.x_type, Arrangement::csr64, random);
    element<Index>(x.input.indices, 8 * element<Index>(x.input.offsets, 8 * row)) = column;
    expect_refusal(x.input, Code::invalid_sparse_row, row);
  }
  for (const Index end : {Index{-1}, std::numeric_limits<Index>::max()}) {
    const Stored x(problem.x, problem.x_type, Arrangement::csr64, random);
    element<Index>(x.input.offsets, 8 * (row + 1)) = end;
    expect_refusal(x.input, Code::invalid_sparse_row, row);
  }
}

void test_bad_parameters(const Target& target, Problem problem, Random& random) {
  const Stored x(problem.x, problem.x_type, Arrangement::row_major, random);
  const Stored weights(problem.weights, problem.weight_type, Arrangement::row_major, random);
  const auto expect_refusal = [&](Code code, Index where) {
    EXPECT(is(Subject(problem, weights, target, Form::model).built, code, where));
    const Subject plain(problem, weights, target, Form::plain);
    EXPECT(is(plain.ask(Op::labels, x.input).status, code, where));
  };
  Input narrow = x.input;
  narrow.features -= 1;
  const Subject model(problem, weights, target, Form::model);
  EXPECT(model.ask(Op::labels, narrow).status.code == Code::wrong_width);

  const Index c = random.below(problem.classes);
  for (const double bias : {kNaN, double{INFINITY}}) {
    problem.bias[c] = bias;
    expect_refusal(Code::invalid_bias, c);
  }
  if (problem.kind == Kind::multiclass) {
    EXPECT(model.ask(Op::top_k, x.input, {}, problem.classes + 1).status.code == Code::invalid_k);
    problem.bias.assign(problem.classes, -INFINITY);
    expect_refusal(Code::no_live_class, 0);
  }
  problem.bias.assign(problem.classes, 0);
  spoil(weights.input, c, problem.features - 1, random.pick<double>({kNaN, INFINITY}));
  expect_refusal(Code::weights_not_finite, c);
}

}  // namespace

void test_refusals(const Setting& setting) {
  constexpr Index kShapes[][3] = {{1, 5, 1},  {70, 33, 1}, {1, 64, 10},
                                  {90, 3, 3}, {40, 70, 6}, {9, 45, 100}};
  Random random(setting.seed);
  for (const auto& [rows, features, classes] : kShapes) {
    for (const bool wide : {false, true}) {
      const Problem problem(classes == 1
                                ? Recipe{rows, features, 1, wide, Kind::binary, Link::logistic}
                                : Recipe{rows, features, classes, wide},
                            random);
      for (const Target* target : setting.targets) {
        situation = text(target->name, describe(problem));
        test_bad_rows(*target, problem, random);
        test_bad_parameters(*target, problem, random);
      }
    }
  }
}

}  // namespace test
