// Answers that can be worked out on paper. core/ tests the arithmetic itself.
#include <algorithm>
#include <cstdlib>

#ifdef LINCLASS_THREADS
#include <thread>
#endif

#include "common.hpp"

namespace test {
namespace {

template <class T>
void test_multiclass() {
  situation = text("multiclass, of size", sizeof(T));
  const T weights[] = {1, 0, 0, 1, 0, 0};
  auto definition = definition_of(LINCLASS_MULTICLASS, dense(weights, 3, 2), LINCLASS_SOFTMAX);
  // The model may go before its scorer.
  Scorer scorer(Classifier(definition), {1, 0, 1});

  const T by_rows[] = {2, 1, 0, 0, 0, 2};
  const T by_columns[] = {2, 0, 0, 1, 0, 2};
  const std::uint8_t backwards[] = {2, 0, 0, 0, 1, 2};
  const T stored[] = {1, 1, 1, 2};
  const std::int32_t indices[] = {0, 1, 0, 1};
  const std::int32_t offsets[] = {0, 3, 3, 4};
  const Integers wide_indices(indices, indices + 4);
  const Integers wide_offsets(offsets, offsets + 4);
  for (const Matrix& x :
       {dense(by_rows, 3, 2), linclass::strided(by_columns, 3, 2, 1, 3),
        linclass::strided(backwards + 5, 3, 2, -2, -1),
        linclass::csr(stored, 3, 2, indices, offsets, 4),
        linclass::csr(stored, 3, 2, wide_indices.data(), wide_offsets.data(), 4)}) {
    Integers labels(3);
    scorer.predict(x, labels);
    EXPECT(labels == Integers({0, 0, 1}));
    std::vector<T> values(9);
    scorer.scores(x, values);
    EXPECT(near(values, {2, 1, 0, 0, 0, 0, 0, 2, 0}));
    const std::vector<double> softmax{0.665241, 0.244728, 0.090031, 1. / 3,  1. / 3,
                                      1. / 3,   0.106507, 0.786986, 0.106507};
    scorer.probabilities(x, values);
    EXPECT(near(values, softmax));
    scorer.log_probabilities(x, values);
    for (T& value : values) value = std::exp(value);
    EXPECT(near(values, softmax));

    Integers best(6);
    values.resize(6);
    scorer.top_k(x, 2, best, values);
    EXPECT(best == Integers({0, 1, 0, 1, 1, 0}) && near(values, {2, 1, 0, 0, 2, 0}));
    scorer.top_k_probabilities(x, 2, best, values);
    EXPECT(near(values, {0.665241, 0.244728, 1. / 3, 1. / 3, 0.786986, 0.106507}));
    values.resize(3);
    scorer.depth(x, values);
    EXPECT(near(values, {std::sqrt(0.5), 0, std::sqrt(2.0)}));
  }
  scorer.predict(dense<T>(nullptr, 0, 2), {nullptr, 0});
  EXPECT(scorer.predict(by_rows + 4, 2) == 1);
  std::int64_t label = 0;
  scorer.predict(linclass::strided(by_columns + 2, 1, 2, 1, -2), {&label, 1});
  EXPECT(label == 1);
  definition.ties = LINCLASS_TIES_LAST;
  EXPECT(Scorer(Classifier(definition)).predict(by_rows + 2, 2) == 2);
}

template <class T>
void test_binary() {
  situation = text("binary, of size", sizeof(T));
  const T weights[] = {3, 4};
  const double bias = -5;
  const float threshold = 20;
  auto definition = definition_of(LINCLASS_BINARY, dense(weights, 1, 2), LINCLASS_LOGISTIC);
  definition.bias = dense(&bias, 1, 1);
  const Classifier model(definition);
  EXPECT(model.info().classes == 2 && model.info().ties == LINCLASS_TIES_POSITIVE);
  EXPECT(model.info().type == (sizeof(T) == 4 ? LINCLASS_FLOAT32 : LINCLASS_FLOAT64));
  EXPECT(model.integer_labels() == nullptr && !linclass_model_label(model.get(), 0, nullptr));

  const T rows[] = {3, 4, -1, 2, 0, 0};
  const Matrix x = dense(rows, 3, 2);
  Scorer scorer(model);
  Integers labels(3);
  std::vector<T> values(3);
  scorer.predict(x, labels);
  EXPECT(labels == Integers({1, 1, 0}));
  scorer.distance(x, values);
  EXPECT(near(values, {4, 0, -1}));
  scorer.depth(x, values);
  EXPECT(near(values, {4, 0, 1}));
  std::vector<T> sides(6);
  scorer.probabilities(x, sides);
  EXPECT(near(sides, {0, 1, 0.5, 0.5, 0.993307, 0.006693}));

  definition.threshold = dense(&threshold, 1, 1);
  definition.ties = LINCLASS_TIES_NEGATIVE;
  scorer = Scorer(Classifier(definition));
  EXPECT(scorer.predict(rows, 2) == 0);
  scorer.scores(x, values);
  EXPECT(near(values, {20, 0, -5}));
}

void test_multilabel() {
  situation = "multilabel";
  const std::uint16_t weights[] = {0x3c00, 0, 0, 0x4000};  // 1 and 2, as float16
  Scorer scorer{Classifier(
      definition_of(LINCLASS_MULTILABEL, linclass_dense(LINCLASS_FLOAT16, weights, 2, 2)))};
  const std::int8_t rows[] = {1, -1, -3, 0};
  std::vector<std::uint8_t> decisions(4);
  std::vector<float> values(4);
  scorer.predict_multilabel(dense(rows, 2, 2), decisions);
  EXPECT(decisions == std::vector<std::uint8_t>({1, 0, 0, 1}));
  scorer.scores(dense(rows, 2, 2), values);
  EXPECT(near(values, {1, -2, -3, 0}));
  scorer.depth(dense(rows, 2, 2), values);
  EXPECT(near(values, {1, 1, 3, 0}));
}

template <class T>
void test_input_type(Scorer& scorer, T first, T second) {
  const T row[] = {first, second};
  EXPECT(scorer.predict(row, 2) == 1, first, second);
}

/// Each pair would compare otherwise if it were rounded, or read as another type.
void test_input_types() {
  situation = "input types";
  const float weights[] = {1, -1};
  auto definition = definition_of(LINCLASS_BINARY, dense(weights, 1, 2));
  definition.ties = LINCLASS_TIES_NEGATIVE;
  Scorer scorer(Classifier(definition), {1, 1, 0});
  test_input_type<double>(scorer, 16777217, 16777216);
  test_input_type<std::int8_t>(scorer, 1, -1);
  test_input_type<std::int16_t>(scorer, 256, -1);
  test_input_type<std::int32_t>(scorer, 65536, -1);
  test_input_type<std::int64_t>(scorer, INT64_MIN + 1, INT64_MIN);
  test_input_type<std::uint8_t>(scorer, 128, 127);
  test_input_type<std::uint16_t>(scorer, 32768, 32767);
  test_input_type<std::uint32_t>(scorer, 1U << 31U, INT32_MAX);
  test_input_type<std::uint64_t>(scorer, std::uint64_t{1} << 63U, INT64_MAX);
  const std::uint16_t brain[] = {0x7f00, 0x7e00};  // NaN, if they were float16
  std::int64_t label = 0;
  scorer.predict(linclass_dense(LINCLASS_BFLOAT16, brain, 1, 2), {&label, 1});
  EXPECT(label == 1);
}

void test_forced_isa() {
  situation = "LINCLASS_ISA";
  const float weight = 1;
  const auto definition = definition_of(LINCLASS_BINARY, dense(&weight, 1, 1));
  setenv("LINCLASS_ISA", "baseline", 1);
  EXPECT(std::string(Classifier(definition).info().isa) == "baseline");
  setenv("LINCLASS_ISA", "abacus", 1);
  refuses(LINCLASS_UNSUPPORTED, "baseline", [&] { Classifier{definition}; });
  unsetenv("LINCLASS_ISA");
}

/// Scorers that are made and used at once race to widen the model, to prepare depth, and for the
/// pool.
void test_threads() {
  situation = "threads";
  constexpr std::int64_t kRows = 30'000;
  const auto weights = noise<float>(3 * 64, 1);
  const auto rows = noise<float>(kRows * 64, 2);
  const auto definition = definition_of(LINCLASS_MULTICLASS, dense(weights.data(), 3, 64));
  const auto depths_by = [&](const Classifier& model, int threads) {
    std::vector<double> depths(kRows);
    Scorer(model, {threads, 1, 1}).depth(dense(rows.data(), kRows, 64), depths);
    return depths;
  };
  const std::vector<double> expected = depths_by(Classifier(definition), 1);
  const Classifier shared(definition);
  const auto use = [&] { EXPECT(depths_by(shared, 2) == expected); };
#ifdef LINCLASS_THREADS
  std::thread other(use);
  use();
  other.join();
#else
  use();
#endif
}

}  // namespace

void test_results() {
  test_multiclass<float>();
  test_multiclass<double>();
  test_binary<float>();
  test_binary<double>();
  test_multilabel();
  test_input_types();
  test_forced_isa();
  test_threads();
}

}  // namespace test
