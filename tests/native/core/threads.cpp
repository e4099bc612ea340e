// Threads change no answer: several on one model, and several in one call.
#include <atomic>
#include <limits>

#include "../expect.hpp"
#include "suites.hpp"
#include "verify.hpp"

#ifdef LINCLASS_THREADS
#include <thread>

#include "core/thread_pool.hpp"
#endif

namespace test {
namespace {

/// Lends the pool. Without it, the last worker comes first and takes all the work.
class Lender final : public linclass::Executor {
 public:
  bool uses_pool = true;
  std::atomic<int> most_workers{0};
  std::atomic<Index> polls_left{std::numeric_limits<Index>::max()};

  [[nodiscard]] int threads() const override { return 3; }
  bool cancelled(int /*worker*/) override { return polls_left-- <= 0; }
  void run(int workers, Task task, void* context) override {
    if (workers > most_workers) most_workers = workers;
#ifdef LINCLASS_THREADS
    if (uses_pool) return linclass::run_on_pool(workers, task, context);
#endif
    while (workers > 0) task(context, --workers);
  }
};

/// Calls the action on two threads at once, if there are threads.
void twice_at_once(const std::function<void()>& action) {
#ifdef LINCLASS_THREADS
  std::thread other([&action, where = situation] {
    situation = where;
    action();
  });
  action();
  other.join();
#else
  action();
#endif
}

/// The threads race to prepare depth, and share what the screen remembers.
void test_shared_model(const Target& target, const Problem& problem, Random& random) {
  const Stored x(problem.x, problem.x_type, Arrangement::row_major, random);
  const Stored weights(problem.weights, problem.weight_type, Arrangement::row_major, random);
  const Subject alone(problem, weights, target, Form::model);
  const Subject shared(problem, weights, target, Form::model);
  for (const Op op : {Op::depth, Op::labels, Op::probabilities}) {
    const Answer expected = alone.ask(op, x.input);
    twice_at_once([&] { EXPECT(shared.ask(op, x.input).equals(expected)); });
  }
}

void test_shared_rows(const Target& target, const Problem& problem, const Stored& x,
                      const Stored& weights) {
  Lender lender;
  const Conditions lent{{{}, &lender}};
  const Subject model(problem, weights, target, Form::model);
  const Answer labels = model.ask(Op::labels, x.input, lent);
  verify(problem, x.input, labels);
  EXPECT(lender.most_workers > 1);
  EXPECT(model.ask(Op::scores, x.input, lent).equals(model.ask(Op::scores, x.input)));
  // One of these may find the pool taken.
  const Subject plain(problem, weights, target, Form::plain);
  twice_at_once([&] { EXPECT(plain.ask(Op::labels, x.input, lent).equals(labels)); });

  lender.polls_left = 2;
  EXPECT(model.ask(Op::labels, x.input, lent).status.code == Code::cancelled);
}

void test_shared_classes(const Problem& problem, const Subject& subject, const Input& x, Op op) {
  for (const bool uses_pool : {true, false}) {
    Lender lender;
    lender.uses_pool = uses_pool;
    const Answer answer = subject.ask(op, x, {{{}, &lender}});
    verify(problem, x, answer);
    EXPECT(lender.most_workers > 1);
    EXPECT(answer.equals(subject.ask(op, x)));
  }
}

void test_lowest_bad_row(const Target& target, const Problem& problem, const Stored& weights) {
  std::vector<float> values(problem.rows * problem.features, 1);
  const Index first = problem.rows / 10;
  std::fill(values.begin() + first * problem.features + 1, values.end(),
            std::numeric_limits<float>::quiet_NaN());
  Input input = weights.input;
  input.rows = problem.rows;
  input.values.data = values.data();
  Lender lender;
  const Subject model(problem, weights, target, Form::model);
  const Status status = model.ask(Op::labels, input, {{{}, &lender}}).status;
  EXPECT(status.code == Code::input_not_finite && status.where == first, status.where);
}

}  // namespace

void test_threads(const Setting& setting) {
  Random random(setting.seed);
  // Sparse rows count as the most work, so the least data brings in a second worker.
  const std::pair<Recipe, Arrangement> cases[] = {
      {{30'000, 64, 2}, Arrangement::row_major},
      {{900, 64, 40, true}, Arrangement::csr32},
  };
  for (const auto& [recipe, arrangement] : cases) {
    const Problem problem(recipe, random);
    const Stored x(problem.x, problem.x_type, arrangement, random);
    const Stored weights(problem.weights, problem.weight_type, Arrangement::row_major, random);
    for (const Target* target : setting.targets) {
      situation = text(target->name, describe(problem));
      test_shared_rows(*target, problem, x, weights);
      if (!problem.wide) test_lowest_bad_row(*target, problem, weights);
    }
  }
  // Too few rows to share. Reversed ones go through each worker's buffer.
  for (const Recipe& recipe : {Recipe{11, 1100, 1801}, Recipe{9, 203, 11'003}}) {
    const Problem problem(recipe, random);
    const Stored x(problem.x, problem.x_type, Arrangement::reversed, random);
    for (const Arrangement arrangement : {Arrangement::row_major, Arrangement::reversed}) {
      const Stored weights(problem.weights, problem.weight_type, arrangement, random);
      for (const Target* target : setting.targets) {
        situation = text(target->name, describe(problem));
        const Form form = arrangement == Arrangement::row_major ? Form::model : Form::plain;
        const Subject subject(problem, weights, *target, form);
        for (const Op op : {Op::labels, Op::scores})
          test_shared_classes(problem, subject, x.input, op);
      }
    }
  }
  for (const Flavour flavour : {Flavour::random, Flavour::twins}) {
    const Problem problem(
        {12, 100, 190, flavour == Flavour::twins, Kind::multiclass, Link::softmax, flavour},
        random);
    for (const Target* target : setting.targets) {
      situation = text(target->name, describe(problem));
      test_shared_model(*target, problem, random);
    }
  }
}

}  // namespace test
