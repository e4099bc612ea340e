#include "subject.hpp"

#include <cfenv>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "../expect.hpp"

namespace test {
namespace {

#ifdef __x86_64__
constexpr std::uint64_t kFlushToZero = 0x8040;  // MXCSR: FTZ and DAZ
std::uint64_t control() { return _mm_getcsr() & ~0x3fU; }
void set_control(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
constexpr std::uint64_t kFlushToZero = 1U << 24U;  // FPCR.FZ
std::uint64_t control() {
  std::uint64_t bits = 0;
  asm volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
void set_control(std::uint64_t bits) { asm volatile("msr fpcr, %0" ::"r"(bits) : "memory"); }
#else
constexpr std::uint64_t kFlushToZero = 0;
std::uint64_t control() { return std::fegetround(); }
void set_control(std::uint64_t /*bits*/) {}
#endif

void with_floats(bool odd, const std::function<void()>& action) {
  const std::uint64_t usual = control();
  if (odd) {
    std::fesetround(FE_UPWARD);
    set_control(control() | kFlushToZero);
  }
  const std::uint64_t before = control();
  action();
  const std::uint64_t after = control();
  set_control(usual);
  std::fesetround(FE_TONEAREST);
  EXPECT(after == before);
}

linclass::Line line_of(const std::vector<double>& values, bool wanted) {
  return {wanted ? values.data() : nullptr, sizeof(double), DType::float64, false};
}

}  // namespace

Status call_with_least_memory(const Conditions& conditions,
                              const std::function<Status(const Context&)>& call) {
  Context context = conditions.context;
  Status status = call(context);
  if (status.code != Code::workspace_too_small) return status;
  // One byte past a cache line is the alignment that leaves the least room.
  const auto size = static_cast<std::size_t>(status.where);
  const Memory memory(size + 1, 64);
  context.workspace = {memory.data() + 1, size - 1};
  EXPECT(call(context).code == Code::workspace_too_small);
  context.workspace.size = size;
  with_floats(conditions.odd_floats, [&] { status = call(context); });
  return status;
}

Subject::Subject(const Problem& problem, const Stored& weights, const Target& target, Form form,
                 bool odd_floats)
    : problem_(problem) {
  const linclass::Definition definition{
      problem.kind,
      weights.input,
      line_of(problem.bias, problem.has_bias || problem.has_dead_class),
      line_of(problem.threshold, problem.has_threshold),
      problem.ties_high,
      problem.link};
  with_floats(odd_floats, [&] {
    problem.wide ? bind<double>(definition, target, form) : bind<float>(definition, target, form);
  });
}

template <class T>
void Subject::bind(const linclass::Definition& definition, const Target& target, Form form) {
  if (form == Form::plain) {
    run_ = [definition, &target](const auto&... arguments) {
      return linclass::run_plain<T>(definition, target, arguments...);
    };
    return;
  }
  const std::shared_ptr model = linclass::Model<T>::build(definition, target, built);
  run_ = [model](const Input& input, const linclass::Request& request, const Context& context) {
    if (request.op == Op::depth) EXPECT(model->prepare_depth().ok());
    return linclass::run(*model, input, request, context);
  };
  quick_label_ = [model](const void* row) {
    return linclass::quick_label(*model, static_cast<const T*>(row));
  };
}

std::vector<Index> Subject::quick_labels(const Input& input, bool odd_floats) const {
  std::vector<Index> labels;
  with_floats(odd_floats, [&] {
    for (Index row = 0; row < input.rows; ++row) {
      const char* values = static_cast<const char*>(input.values.data);
      labels.push_back(quick_label_(values + row * input.row_stride));
    }
  });
  return labels;
}

Answer Subject::ask(Op op, const Input& input, const Conditions& conditions, Index k) const {
  const Kind kind = problem_.kind;
  const bool ranks = op == Op::top_k || op == Op::top_k_probabilities;
  const bool finds_rival = op == Op::depth && kind == Kind::multiclass;
  const bool linked = op == Op::probabilities || op == Op::log_probabilities;
  const bool decides = op == Op::labels && kind == Kind::multilabel;

  Index values = linked && kind == Kind::binary ? 2 : problem_.classes;
  if (ranks || finds_rival) values = k;
  if (op == Op::labels) values = 0;
  const Index labels = ranks || finds_rival || op == Op::labels ? k : 0;
  const auto array = [&](Index columns, Index size) {
    return Memory(input.rows * columns * size, size);
  };
  Answer answer{op,
                k,
                problem_.wide,
                {},
                array(values, problem_.wide ? 8 : 4),
                decides ? array(problem_.classes, 1) : array(labels, 8),
                array(finds_rival ? 1 : 0, 8)};
  const linclass::Request request{op, answer.values.data(),      answer.labels.data(),
                                  {}, answer.rivals.as<Index>(), k};
  answer.status = call_with_least_memory(
      conditions, [&](const Context& context) { return run_(input, request, context); });
  return answer;
}

}  // namespace test
