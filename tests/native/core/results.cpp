// Every result of models and plain calls, against the exact reference.
#include <algorithm>
#include <atomic>

#include "../expect.hpp"
#include "suites.hpp"
#include "verify.hpp"

namespace test {
namespace {

std::vector<Op> ops_of(Kind kind, Form form) {
  std::vector<Op> ops{Op::labels, Op::scores};
  if (kind != Kind::multiclass) ops.push_back(Op::distance);
  if (form == Form::plain) return ops;
  ops.insert(ops.end(), {Op::depth, Op::probabilities, Op::log_probabilities});
  if (kind == Kind::multiclass) ops.insert(ops.end(), {Op::top_k, Op::top_k_probabilities});
  return ops;
}

/// Half of all matrices are row-major, which has the most paths of its own.
Arrangement draw_arrangement(Random& random, int choices) {
  return static_cast<Arrangement>(random.one_in(2) ? 0 : random.below(choices));
}

/// Verifies each result on each target. Most answers recur, and need verifying only once.
void test_problem(const Setting& setting, const Recipe& recipe, Random& random,
                  const std::vector<Op>& only = {}) {
  const Problem problem(recipe, random);
  const Arrangement x_arrangement = draw_arrangement(random, kArrangements);
  const Arrangement weight_arrangement = draw_arrangement(random, kDenseArrangements);
  const Stored x(problem.x, problem.x_type, x_arrangement, random);
  const Stored weights(problem.weights, problem.weight_type, weight_arrangement, random);
  const Conditions conditions{{}, random.one_in(3)};
  const Index k = std::min(problem.classes, random.pick<Index>({1, 2, 3, 5, 9, problem.classes}));
  const std::string description =
      text(describe(problem), "arrangements", static_cast<int>(x_arrangement),
           static_cast<int>(weight_arrangement), "odd_floats", conditions.odd_floats, "k", k);

  std::vector<Answer> verified;
  for (const Target* target : setting.targets) {
    for (const Form form : {Form::model, Form::plain}) {
      if (form == Form::plain && problem.has_threshold) continue;  // Only models have one.
      const std::string where = text(target->name, form == Form::model ? "model" : "plain");
      situation = where + description;
      const Subject subject(problem, weights, *target, form, conditions.odd_floats);
      if (!EXPECT(subject.built.ok(), static_cast<int>(subject.built.code))) continue;
      for (const Op op : ops_of(problem.kind, form)) {
        if (!only.empty() && std::count(only.begin(), only.end(), op) == 0) continue;
        situation = text(where, description, "op", static_cast<int>(op));
        const bool ranks = op == Op::top_k || op == Op::top_k_probabilities;
        const Answer answer = subject.ask(op, x.input, conditions, ranks ? k : 1);
        const auto same = [&](const Answer& other) {
          return other.op == op && other.equals(answer);
        };
        if (std::any_of(verified.begin(), verified.end(), same)) continue;
        verify(problem, x.input, answer);
        verified.push_back(answer);
      }
    }
  }
}

void draw_types(Recipe& recipe, Random& random) {
  std::vector<DType> types{DType::float32, DType::float16, DType::bfloat16, DType::int8,
                           DType::int16,   DType::uint8,   DType::uint16,   DType::boolean};
  if (random.one_in(6)) recipe.weight_type = random.pick(types);
  if (recipe.wide) types.insert(types.end(), {DType::int32, DType::uint32, DType::uint64});
  if (recipe.wide) types.insert(types.end(), 2, DType::int64);
  if (random.one_in(4)) recipe.x_type = random.pick(types);
}

void draw_magnitudes(Recipe& recipe, Random& random) {
  if (random.one_in(3)) {
    recipe.x_level = static_cast<Level>(random.below(5));
    recipe.weight_level = random.one_in(3) ? recipe.x_level : static_cast<Level>(random.below(5));
  } else if (format_of(recipe.x_type).top >= 128 && format_of(recipe.weight_type).top >= 128) {
    recipe.tilted = random.one_in(4);
  }
}

/// One class makes a binary model, mostly.
Recipe draw_recipe(Index rows, Index features, Index classes, Random& random) {
  Recipe recipe{rows, features, classes, random.one_in(2)};
  if (classes == 1 && !random.one_in(8)) recipe.kind = Kind::binary;
  if (random.one_in(5)) recipe.kind = Kind::multilabel;
  const bool competing = recipe.kind == Kind::multiclass;
  recipe.link = competing ? random.pick<Link>({Link::softmax, Link::ovr}) : Link::logistic;
  if (random.one_in(4)) recipe.link = Link::modified_huber;
  recipe.flavour = static_cast<Flavour>(random.below(5));
  recipe.ties_high = random.one_in(2);
  recipe.has_bias = !random.one_in(3);
  recipe.has_threshold = !competing && random.one_in(2);
  recipe.has_dead_class = (classes > 1 || !competing) && random.one_in(8);
  draw_types(recipe, random);
  draw_magnitudes(recipe, random);
  return recipe;
}

/// Up to `most`, and often next to a multiple of a vector's length.
Index draw_size(Index most, Random& random) {
  if (random.one_in(2)) return 1 + random.below(std::min<Index>(most, 20));
  if (random.one_in(2)) return 1 + random.below(most);
  return std::min(most, random.pick<Index>({4, 8, 16, 32, 48, 64, 128, 256}) + random.below(3) - 1);
}

}  // namespace

void test_random_problems(const Setting& setting) {
  Random random(setting.seed);
  for (Index i = 0; i < setting.problems; ++i) {
    const Index classes = random.one_in(5) ? 1 : draw_size(140, random);
    const Index features = draw_size(300, random);
    const Index most_rows = std::clamp<Index>(30'000 / (classes * (features + 30)), 3, 200);
    Index rows = random.one_in(5) ? 1 : draw_size(most_rows, random);
    if (random.one_in(60)) rows = 0;
    test_problem(setting, draw_recipe(rows, features, classes, random), random);
  }
}

/// Past the sizes at which rows, features and classes are cut into blocks.
void test_large_shapes(const Setting& setting) {
  constexpr Index kShapes[][3] = {{2500, 3, 1},  {1100, 2, 3},  {2100, 19, 2}, {300, 33, 18},
                                  {19, 1030, 1}, {17, 1100, 3}, {3, 4200, 5},  {1, 2100, 37},
                                  {7, 530, 70},  {3, 9, 1030},  {2, 26, 1100}, {1, 3, 2500},
                                  {13, 70, 230}};
  Random random(setting.seed);
  for (Index round = 0; round <= setting.problems / 400; ++round) {
    for (const auto& [rows, features, classes] : kShapes) {
      test_problem(setting, draw_recipe(rows, features, classes, random), random);
    }
  }
  // A plain call builds a screen for this many rows, and streams weights of this size.
  test_problem(setting, {4100, 40, 104}, random, {Op::labels});
  test_problem(setting, {2, 1100, 250, true}, random, {Op::labels, Op::scores});
}

/// It may decline a row, but not most ordinary ones, and what it says is exact.
void test_one_row_kernel(const Setting& setting) {
  Random random(setting.seed);
  for (Index i = 0; i < setting.problems; ++i) {
    const bool ordinary = i < 2;
    const Index classes = random.one_in(5) ? 1 : draw_size(66, random);
    const Index features =
        draw_size(random.one_in(20) ? std::min<Index>(17000, 68000 / classes) : 70, random);
    Recipe recipe =
        ordinary ? Recipe{20, 64, 10, i == 1} : draw_recipe(8, features, classes, random);
    recipe.x_type = recipe.wide ? DType::float64 : DType::float32;
    const Problem problem(recipe, random);
    const Stored x(problem.x, problem.x_type, Arrangement::row_major, random);
    const Stored weights(problem.weights, problem.weight_type, Arrangement::row_major, random);
    for (const Target* target : setting.targets) {
      situation = text(target->name, describe(problem));
      const std::vector<Index> labels =
          Subject(problem, weights, *target, Form::model).quick_labels(x.input, i % 3 == 0);
      if (ordinary) EXPECT(std::count(labels.begin(), labels.end(), -1) <= 2);
      for (Index row = 0; row < problem.rows; ++row) {
        const Exact excess = problem.excess(row, 0);
        Index exact = excess == 0 ? Index{problem.ties_high} : Index{excess > 0};
        if (problem.kind == Kind::multiclass) exact = problem.best(row, 1)[0];
        if (problem.kind == Kind::multilabel) exact = -1;
        EXPECT(labels[row] == -1 || labels[row] == exact, "row", row, labels[row], exact);
      }
    }
  }
}

void test_screen(const Setting& setting) {
  Random random(setting.seed);
  for (Index i = 0; i < 4 + setting.problems / 40; ++i) {
    const bool ordinary = i < 4;
    const Index rows = i == 2 || i == 3 ? 1 : 14 + random.below(12);
    const Index features = 280 + random.below(40);
    const Index classes = 256 + random.below(40);
    Recipe recipe{rows, features, classes, i % 2 == 1};
    if (!ordinary) recipe = draw_recipe(1 + random.below(rows), features, classes, random);
    if (recipe.kind != Kind::multiclass) continue;
    const Problem problem(recipe, random);
    const Stored x(problem.x, problem.x_type, Arrangement::row_major, random);
    const Stored weights(problem.weights, problem.weight_type, Arrangement::row_major, random);
    for (const Target* target : setting.targets) {
      if (target->screen == nullptr) continue;
      for (const Op op : {Op::labels, Op::top_k, Op::depth}) {
        situation = text(target->name, describe(problem), "op", static_cast<int>(op));
        // A new model has no memory of rows that defeated the screen.
        const Subject subject(problem, weights, *target, Form::model);
        const Index k = op == Op::top_k ? 2 : 1;
        std::atomic<Index> screened{0};
        const Answer without = subject.ask(op, x.input, {{{}, nullptr, false, &screened}}, k);
        EXPECT(screened == 0);
        const Answer with = subject.ask(op, x.input, {{{}, nullptr, true, &screened}}, k);
        if (ordinary && rows > 1) EXPECT(screened == rows, screened);
        verify(problem, x.input, with);
        EXPECT(with.equals(without));
      }
    }
  }
}

/// A row of a row-major batch gives the same bits in any other such batch.
void test_repeatability(const Setting& setting) {
  Random random(setting.seed);
  for (Index i = 0; i < setting.problems / 15; ++i) {
    const Index classes = random.one_in(4) ? 1 : draw_size(70, random);
    const Index features = draw_size(std::min<Index>(1100, 3000 / classes), random);
    const Problem problem(draw_recipe(35, features, classes, random), random);
    const Stored x(problem.x, problem.x_type, Arrangement::row_major, random);
    const Stored weights(problem.weights, problem.weight_type, Arrangement::row_major, random);
    for (const Target* target : setting.targets) {
      const Subject subject(problem, weights, *target, Form::model);
      for (const Op op :
           {Op::scores, Op::depth, problem.kind == Kind::multiclass ? Op::top_k : Op::distance}) {
        const Answer whole = subject.ask(op, x.input);
        if (whole.status.code == Code::no_hyperplane) continue;
        for (const Index rows : {Index{1}, 2 + random.below(16)}) {
          situation = text(target->name, describe(problem), "op", static_cast<int>(op), rows);
          const Index first = random.below(problem.rows - rows);
          Input part = x.input;
          part.rows = rows;
          part.values.data = static_cast<const char*>(part.values.data) + first * part.row_stride;
          const Memory values = subject.ask(op, part).values;
          const char* expected = whole.values.data() + first * (values.size() / rows);
          EXPECT(std::memcmp(values.data(), expected, values.size()) == 0);
        }
      }
    }
  }
}

}  // namespace test
