// What the tests of the public interface share.
#pragma once

#include <cmath>
#include <cstdint>
#include <linclass/linclass.hpp>
#include <string>
#include <vector>

#include "../expect.hpp"

namespace test {

using linclass::Classifier;
using linclass::dense;
using linclass::Matrix;
using linclass::Scorer;
using Integers = std::vector<std::int64_t>;

void test_results();
void test_refusals();
void test_files(const std::string& directory);
void test_workspace();

inline linclass_definition definition_of(linclass_kind kind, const Matrix& weights,
                                         linclass_link link = LINCLASS_NO_LINK) {
  linclass_definition definition{};
  definition.kind = kind;
  definition.weights = weights;
  definition.link = link;
  return definition;
}

/// Seeded numbers from -1 to 1.
template <class T>
std::vector<T> noise(std::int64_t count, std::uint32_t seed) {
  std::vector<T> values(count);
  for (T& value : values) {
    seed = seed * 1664525 + 1013904223;
    value = static_cast<T>(seed >> 8U) / (1U << 23U) - 1;
  }
  return values;
}

template <class T>
bool near(const std::vector<T>& found, const std::vector<double>& expected) {
  bool same = found.size() == expected.size();
  for (std::size_t i = 0; same && i < found.size(); ++i) {
    same = found[i] == expected[i] || std::abs(found[i] - expected[i]) < 1e-5;
  }
  return same;
}

/// Whether the action throws an Error with that status and row, whose message has those words.
template <class Action>
bool refuses(linclass_status status, const std::string& words, Action action,
             std::int64_t row = -1) {
  try {
    action();
  } catch (const linclass::Error& error) {
    const std::string message = error.what();
    return EXPECT(
        error.status() == status && message.find(words) != std::string::npos && error.row() == row,
        "for", words, "but got", error.status(), error.row(), message);
  }
  return EXPECT(false, "an error for", words);
}

}  // namespace test
