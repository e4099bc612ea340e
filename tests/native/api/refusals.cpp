// Each misuse gets its status, and a message that names the cause.
#include <set>

#include "common.hpp"

namespace test {
namespace {

constexpr float kWeights[] = {1, 0, 0, 1, 0, 0};
constexpr float kSpoilt[] = {1, 2, 3, NAN, INFINITY, 0};

void test_bad_definitions() {
  const auto refuses_with = [](linclass_status status, const char* words, auto change,
                               std::int64_t row = -1) {
    auto definition = definition_of(LINCLASS_MULTICLASS, dense(kWeights, 3, 2));
    change(definition);
    refuses(status, words, [&] { Classifier{definition}; }, row);
  };
  const auto invalid = LINCLASS_INVALID_MODEL;
  const float dead[] = {-INFINITY, -INFINITY, -INFINITY};
  refuses_with(invalid, "NaN", [](auto& d) { d.weights.values = kSpoilt; }, 1);
  refuses_with(invalid, "bias 2", [](auto& d) { d.bias = dense(kSpoilt + 1, 1, 3); }, 2);
  refuses_with(invalid, "no class can win", [&](auto& d) { d.bias = dense(dead, 1, 3); });
  refuses_with(invalid, "need 1 x 3", [](auto& d) { d.bias = dense(kWeights, 1, 2); });
  refuses_with(invalid, "no threshold", [](auto& d) { d.threshold = dense(kWeights, 1, 3); });
  refuses_with(invalid, "logistic", [](auto& d) { d.link = LINCLASS_LOGISTIC; });
  refuses_with(invalid, "FIRST or LAST", [](auto& d) { d.ties = LINCLASS_TIES_POSITIVE; });
  refuses_with(invalid, "LINCLASS_BINARY", [](auto& d) { d.weights.rows = 1; });
  refuses_with(invalid, "3 x 0", [](auto& d) { d.weights.columns = 0; });
  refuses_with(invalid, "0 x 2", [](auto& d) { d.weights.rows = 0; });
  refuses_with(invalid, "one row if binary", [](auto& d) { d.kind = LINCLASS_BINARY; });
  refuses_with(invalid, "unknown kind", [](auto& d) { d.kind = linclass_kind(256); });
  refuses_with(invalid, "unknown link", [](auto& d) { d.link = linclass_link(-1); });
  refuses_with(invalid, "unknown tie", [](auto& d) { d.ties = linclass_ties(5); });
  refuses_with(invalid, "multiclass models only",
               [](auto& d) { d = definition_of(LINCLASS_MULTILABEL, d.weights, LINCLASS_OVR); });
  refuses_with(LINCLASS_INVALID_ARGUMENT, "floating-point",
               [](auto& d) { d.weights.type = LINCLASS_INT32; });
  refuses_with(LINCLASS_INVALID_ARGUMENT, "NULL", [](auto& d) { d.weights.values = nullptr; });
  refuses_with(LINCLASS_OUT_OF_MEMORY, "memory", [](auto& d) {
    d.weights = linclass::strided(kWeights, 1'000'000'000, std::int64_t{1} << 40, 0, 0);
  });
}

void test_bad_input(Scorer& scorer) {
  Integers labels(3);
  const auto refuses_input = [&](linclass_status status, const char* words, const Matrix& x,
                                 std::int64_t row = -1) {
    refuses(status, words, [&] { scorer.predict(x, labels); }, row);
  };
  const auto invalid = LINCLASS_INVALID_ARGUMENT;
  const double doubles[] = {1, 2};
  refuses_input(LINCLASS_NOT_FINITE, "row 1", dense(kSpoilt, 3, 2), 1);
  refuses_input(LINCLASS_NOT_FINITE, "row 0", dense(kSpoilt + 4, 1, 2), 0);
  refuses_input(LINCLASS_WRONG_WIDTH, "1 x 3, but the model has 2", dense(kWeights, 1, 3));
  refuses_input(LINCLASS_WRONG_TYPE, "float64", dense(doubles, 1, 2));
  refuses_input(invalid, "shape", dense(kWeights, -1, 2));
  refuses_input(invalid, "NULL", dense<float>(nullptr, 1, 2));
  refuses_input(invalid, "unknown type", Matrix{});
  refuses_input(invalid, "unknown type", linclass_dense(linclass_type(13), kWeights, 1, 2));
  refuses_input(invalid, "strides", linclass::strided(kWeights, 2, 2, INT64_MAX, 1));
  refuses_input(invalid, "strides", linclass::strided(kWeights, 2, 2, 2, INT64_MIN / 8));

  const std::int32_t rising[] = {0, 1, 2};
  const std::int32_t falling[] = {0, 2, 1};
  const std::uint32_t natural[] = {0, 1, 2};
  using linclass::csr;
  refuses_input(LINCLASS_INVALID_SPARSE, "row 1", csr(kWeights, 2, 2, rising + 1, rising, 2), 1);
  refuses_input(LINCLASS_INVALID_SPARSE, "row 1", csr(kWeights, 2, 2, rising, falling, 2), 1);
  refuses_input(LINCLASS_INVALID_SPARSE, "row 1", csr(kWeights, 2, 2, rising, rising, 1), 1);
  refuses_input(invalid, "int32 or int64", csr(kWeights, 2, 2, natural, natural, 2));
  refuses_input(invalid, "stored", csr(kWeights, 2, 2, rising, rising, -1));
  refuses_input(invalid, "NULL offsets", csr<float, int>(kWeights, 2, 2, rising, nullptr, 2));
  refuses_input(invalid, "indices", csr<float, int>(kWeights, 2, 2, nullptr, rising, 2));
}

void test_bad_output(Scorer& scorer) {
  const Matrix x = dense(kWeights, 2, 2);
  const auto small = LINCLASS_OUTPUT_TOO_SMALL;
  const auto invalid = LINCLASS_INVALID_ARGUMENT;
  Integers labels(4);
  std::vector<float> floats(10);
  std::vector<double> doubles(6);
  auto* label_bytes = reinterpret_cast<float*>(labels.data());
  refuses(small, "room for 1 ", [&] { scorer.predict(x, {labels.data(), 1}); });
  refuses(small, "room for 0 ", [&] { scorer.predict(dense(kWeights, 1, 2), {labels.data(), 0}); });
  refuses(small, "2 x 3", [&] { scorer.scores(x, {floats.data(), 5}); });
  refuses(small, "2 x 3", [&] { scorer.top_k(x, 3, labels, floats); });
  refuses(small, "2 x 2", [&] { scorer.top_k(x, 2, labels, {floats.data(), 3}); });
  refuses(LINCLASS_WRONG_TYPE, "must be float", [&] { scorer.scores(x, doubles); });
  refuses(invalid, "not 0", [&] { scorer.top_k(x, 0, labels, floats); });
  refuses(invalid, "not 4", [&] { scorer.top_k(x, 4, labels, floats); });
  refuses(invalid, "NULL", [&] { scorer.predict(dense(kWeights, 1, 2), {nullptr, 2}); });
  refuses(invalid, "overlaps x", [&] { scorer.predict(dense(label_bytes, 1, 2), labels); });
  refuses(invalid, "overlaps x", [&] { scorer.scores(dense(&floats[5], 2, 2), floats); });
  refuses(invalid, "outputs overlap", [&] { scorer.top_k(x, 1, labels, {label_bytes, 2}); });
  scorer.scores(dense(&floats[6], 2, 2), floats);  // Next to the result, but not in it.
}

void test_missing_results(Scorer& scorer) {
  const Matrix x = dense(kWeights, 1, 2);
  const auto unsupported = LINCLASS_UNSUPPORTED;
  Integers labels(3);
  std::vector<float> values(3);
  std::vector<std::uint8_t> decisions(3);
  refuses(unsupported, "no link", [&] { scorer.probabilities(x, values); });
  refuses(unsupported, "use depth", [&] { scorer.distance(x, values); });
  refuses(unsupported, "option `depth`", [&] { scorer.depth(x, values); });
  refuses(unsupported, "multilabel", [&] { scorer.predict_multilabel(x, decisions); });
  Scorer other{Classifier(definition_of(LINCLASS_MULTILABEL, dense(kWeights, 3, 2)))};
  refuses(unsupported, "multilabel", [&] { other.predict(x, labels); });
  refuses(unsupported, "multiclass", [&] { other.top_k(x, 1, labels, values); });
  refuses(unsupported, "no hyperplane", [&] { other.distance(x, values); }, 2);
}

void test_null_handles(const Classifier& model, Scorer& good) {
  const auto invalid = LINCLASS_INVALID_ARGUMENT;
  auto* made = const_cast<linclass_model*>(model.get());
  EXPECT(linclass_model_create(nullptr, &made, nullptr) == invalid && made == nullptr);
  EXPECT(linclass_model_load(nullptr, &made, nullptr) == invalid);
  EXPECT(linclass_model_load("", nullptr, nullptr) == invalid);
  EXPECT(linclass_model_from_bytes(nullptr, 1, &made, nullptr) == invalid);
  linclass_scorer* scorer = good.get();
  EXPECT(linclass_scorer_create(nullptr, nullptr, &scorer, nullptr) == invalid && !scorer);
  refuses(invalid, "negative", [&] { Scorer(model, {-1, 0, 0}); });
  const Matrix x = dense(kWeights, 1, 2);
  std::int64_t label = 0;
  EXPECT(linclass_predict(nullptr, &x, &label, 1, nullptr) == invalid);
  EXPECT(linclass_predict(good.get(), nullptr, &label, 1, nullptr) == invalid);
  EXPECT(!linclass_model_describe(nullptr) && !linclass_model_label(nullptr, 0, nullptr));
  linclass_model_free(nullptr);
  linclass_scorer_free(nullptr);

  std::set<std::string> messages;
  for (int status = -1; status <= LINCLASS_INTERNAL_ERROR; ++status) {
    EXPECT(messages.insert(linclass_status_message(linclass_status(status))).second, status);
  }
}

}  // namespace

void test_refusals() {
  situation = "refusals";
  test_bad_definitions();
  const Classifier model(definition_of(LINCLASS_MULTICLASS, dense(kWeights, 3, 2)));
  Scorer scorer(model);
  test_bad_input(scorer);
  test_bad_output(scorer);
  test_missing_results(scorer);
  test_null_handles(model, scorer);
  EXPECT(scorer.predict(kWeights + 2, 2) == 1);
}

}  // namespace test
