// Times the label of one float32 row from C, against a plain loop and Eigen.
//
//   one_row [FEATURES CLASSES]
//
// Contenders take turns, on rows that stay in the cache. Reading the clock costs about as much as a
// call, so there are two measures. "In a loop" is the median over runs of calls of the time for
// each. "Alone" times single calls, and takes off the median of timing a call that does nothing.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <linclass/linclass.hpp>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "contenders.h"

namespace {

using Clock = std::chrono::steady_clock;
using Floats = std::unique_ptr<float[], decltype(&std::free)>;

constexpr std::size_t kRows = 4096;  // Too many for a branch predictor to learn the labels.
constexpr std::size_t kRun = 256;
constexpr auto kDuration = std::chrono::seconds(3);

struct Contender {
  const char* name;
  int (*label)(const Model*, const float*);
  std::vector<double> in_loop{};
  std::vector<double> alone{};
  std::vector<int> labels = std::vector<int>(kRows);
};

Floats gaussian(std::size_t count, std::mt19937& random) {
  Floats values(static_cast<float*>(std::aligned_alloc(64, (count / 16 + 1) * 64)), std::free);
  std::normal_distribution<float> normal;
  std::generate_n(values.get(), count, [&] { return normal(random); });
  return values;
}

double quantile(std::vector<double> samples, double share) {
  const auto at = samples.begin() + static_cast<long>(share * static_cast<double>(samples.size()));
  std::nth_element(samples.begin(), at, samples.end());
  return *at;
}

void take_turn(Contender& contender, const Model& model, const float* rows) {
  const auto time = [&](std::size_t first, std::size_t count) {
    const Clock::time_point start = Clock::now();
    for (std::size_t row = first; row < first + count; ++row) {
      contender.labels[row] = contender.label(&model, rows + row * model.features);
    }
    const std::chrono::duration<double, std::nano> taken = Clock::now() - start;
    return taken.count() / static_cast<double>(count);
  };
  for (std::size_t row = 0; row < kRows; row += kRun) contender.in_loop.push_back(time(row, kRun));
  for (std::size_t row = 0; row < kRows; ++row) contender.alone.push_back(time(row, 1));
}

void report(const std::vector<Contender>& contenders, const Contender& nothing) {
  const Contender& ours = contenders.front();
  const double clock = quantile(nothing.alone, 0.5);
  std::printf("%zu single calls each; the clock takes %.0f ns\n\n", ours.alone.size(), clock);
  std::printf("| ns | in a loop | against linclass | alone: median | 99.9%% | other labels |\n");
  std::printf("|---|---|---|---|---|---|\n");
  for (const Contender& contender : contenders) {
    int differing = 0;
    for (std::size_t row = 0; row < kRows; ++row) {
      differing += contender.labels[row] != ours.labels[row] ? 1 : 0;
    }
    const double median = quantile(contender.in_loop, 0.5);
    std::printf("| %s | %.1f | %.2fx | %.0f | %.0f | %d |\n", contender.name, median,
                median / quantile(ours.in_loop, 0.5), quantile(contender.alone, 0.5) - clock,
                quantile(contender.alone, 0.999) - clock, differing);
  }
}

void race(int features, int classes) {
  std::mt19937 random(1);
  const std::size_t size = std::size_t{1} * classes * features;
  const Floats weights = gaussian(size, random);
  const Floats transposed = gaussian(size, random);
  const Floats bias = gaussian(classes, random);
  const Floats scores = gaussian(classes, random);
  const Floats rows = gaussian(kRows * features, random);
  for (std::size_t at = 0; at < size; ++at) {
    transposed[at % features * classes + at / features] = weights[at];
  }
  linclass_definition definition{};
  definition.weights = linclass::dense(weights.get(), classes, features);
  definition.bias = linclass::dense(bias.get(), 1, classes);
  const linclass::Classifier classifier(definition);
  linclass::Scorer scorer(classifier);
  const Model model{features,   classes,      weights.get(), transposed.get(),
                    bias.get(), scores.get(), scorer.get()};

  std::vector<Contender> contenders{{"linclass", linclass_label},
                                    {"C loop", loop_label},
                                    {"C loop, -ffast-math", fast_math_loop_label},
                                    {"Eigen, row-major", eigen_row_major_label},
                                    {"Eigen, column-major", eigen_column_major_label}};
  if (features == kFixedFeatures && classes == kFixedClasses) {
    contenders.push_back({"Eigen, sizes fixed at compile time", eigen_fixed_label});
  }
  Contender nothing{"", [](const Model* /*model*/, const float* /*row*/) { return 0; }};
  for (const auto end = Clock::now() + kDuration; Clock::now() < end;) {
    for (Contender& contender : contenders) take_turn(contender, model, rows.get());
    take_turn(nothing, model, rows.get());
  }
  std::printf("1 x %d x %d on %s; ", features, classes, classifier.info().isa);
  report(contenders, nothing);
}

}  // namespace

int main(int count, char** arguments) try {
  const int features = count == 3 ? std::stoi(arguments[1]) : kFixedFeatures;
  const int classes = count == 3 ? std::stoi(arguments[2]) : kFixedClasses;
  if ((count != 1 && count != 3) || features < 1 || classes < 2) {
    throw std::invalid_argument("it takes at least one feature and two classes");
  }
  race(features, classes);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\nusage: one_row [FEATURES CLASSES]\n", error.what());
  return EXIT_FAILURE;
}
