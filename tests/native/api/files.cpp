// Files of format version 1 must load, whole, in every release; damaged ones never.
#include <fstream>
#include <sstream>

#include "common.hpp"

namespace test {
namespace {

std::string content_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

/// From a buffer of exactly that size.
Classifier from(const std::string& bytes) {
  const std::vector<char> copy(bytes.begin(), bytes.end());
  return Classifier::from_bytes(copy.data(), copy.size());
}

std::string with_checksum_mended(std::string bytes) {
  std::uint32_t sum = ~0U;
  for (const char byte : bytes.substr(16)) {
    sum ^= static_cast<std::uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) sum = (sum & 1U) != 0 ? sum >> 1U ^ 0xedb88320U : sum >> 1U;
  }
  for (unsigned i = 0; i < 4; ++i) bytes[12 + i] = static_cast<char>(~sum >> (8 * i));
  return bytes;
}

void test_multiclass_file(const Classifier& model) {
  const linclass_model_info& info = model.info();
  EXPECT(info.kind == LINCLASS_MULTICLASS && info.type == LINCLASS_FLOAT32 && info.features == 2 &&
         info.classes == 3 && info.ties == LINCLASS_TIES_LAST && info.link == LINCLASS_SOFTMAX);
  EXPECT(model.label(0) == "east" && model.label(2) == std::string("s\303\274d\0west", 9));
  EXPECT(model.feature_name(1) == "y" && model.integer_labels() == nullptr);
  EXPECT(!linclass_model_label(model.get(), 3, nullptr));
  EXPECT(!linclass_model_label(model.get(), -1, nullptr));
  const float row[] = {2, 2};
  std::vector<float> scores(3);
  Scorer scorer(model);
  scorer.scores(dense(row, 1, 2), scores);
  EXPECT(near(scores, {2, 2, -3.5}) && scorer.predict(row, 2) == 1);
}

void test_binary_file(const Classifier& model) {
  const linclass_model_info& info = model.info();
  EXPECT(info.kind == LINCLASS_BINARY && info.type == LINCLASS_FLOAT64 &&
         info.ties == LINCLASS_TIES_NEGATIVE && info.link == LINCLASS_LOGISTIC);
  EXPECT(model.label(0) == "7" && model.integer_labels()[1] == -(std::int64_t{1} << 40));
  EXPECT(!linclass_model_feature_name(model.get(), 0, nullptr));
  const double rows[] = {3, 4, 1, 3};
  std::vector<double> distances(2);
  Scorer scorer(model);
  scorer.distance(dense(rows, 2, 2), distances);
  EXPECT(near(distances, {2, 0}) && scorer.predict(rows + 2, 2) == 0);
}

void test_multilabel_file(const Classifier& model) {
  EXPECT(model.info().kind == LINCLASS_MULTILABEL && model.info().link == LINCLASS_MODIFIED_HUBER);
  const float row[] = {2, 2};
  std::vector<float> distances(2);
  Scorer(model).distance(dense(row, 1, 2), distances);
  EXPECT(near(distances, {1.1, -INFINITY}));
}

void test_damage(const std::string& whole) {
  const auto refuses_bytes = [](const char* words, const std::string& bytes) {
    refuses(LINCLASS_INVALID_FILE, words, [&] { from(bytes); });
  };
  refuses_bytes("empty", "");
  refuses_bytes("export_flat", "PK\3\4" + whole);
  refuses_bytes("not a .lcm", "solver_type L2R_LR");
  refuses_bytes("after its end", whole + '\n');
  refuses_bytes("line ends", std::string(whole).erase(4, 1));
  refuses_bytes("version 2", std::string(whole).replace(8, 1, "\2"));
  for (std::size_t at = 0; at < whole.size(); ++at) {
    refuses_bytes(at < 4 ? "" : "truncated", whole.substr(0, at));
    for (const int flipped : {1, 4, 0x80}) {
      std::string bytes = whole;
      bytes[at] = static_cast<char>(bytes[at] ^ flipped);
      refuses_bytes(at < 24 ? "" : "checksum", bytes);
      // With a good checksum, only the sizes and values themselves protect the reader.
      bytes = with_checksum_mended(bytes);
      if (at >= 24 && at < 40) refuses_bytes("sizes", bytes);
      if (at >= 41 && at < 48 && flipped == 0x80) refuses_bytes("unknown option", bytes);
      linclass_model* model = nullptr;
      const auto status = linclass_model_from_bytes(bytes.data(), bytes.size(), &model, nullptr);
      EXPECT(status == LINCLASS_OK || status == LINCLASS_INVALID_FILE ||
             status == LINCLASS_INVALID_MODEL);
      linclass_model_free(model);
    }
  }
}

}  // namespace

void test_files(const std::string& directory) {
  const std::pair<const char*, void (*)(const Classifier&)> files[] = {
      {"/version1-multiclass.lcm", test_multiclass_file},
      {"/version1-binary.lcm", test_binary_file},
      {"/version1-multilabel.lcm", test_multilabel_file}};
  for (const auto& [name, test_model] : files) {
    situation = name;
    test_model(Classifier::load(directory + name));
    test_model(from(content_of(directory + name)));
    test_damage(content_of(directory + name));
  }
  refuses(LINCLASS_CANNOT_READ, "No such file", [&] { Classifier::load(directory + "/absent"); });
  refuses(LINCLASS_CANNOT_READ, "directory", [&] { Classifier::load(directory); });
  refuses(LINCLASS_INVALID_FILE, "not a .lcm", [] { Classifier::load("/dev/zero"); });
}

}  // namespace test
