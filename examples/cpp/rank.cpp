// Loads a multiclass model that Python's model.export_flat wrote. For each line of numbers on the
// standard input, prints the two best labels with their scores, and the row's depth.
//
//   rank MODEL.lcm < rows.txt
#include <array>
#include <cstdlib>
#include <iostream>
#include <linclass/linclass.hpp>
#include <sstream>
#include <string>
#include <vector>

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("usage: rank MODEL.lcm < rows.txt");
  const auto model = linclass::Classifier::load(arguments[1]);
  linclass::ScorerOptions options{};
  options.float64 = 1;
  options.depth = 1;
  linclass::Scorer scorer(model, options);

  for (std::string line; std::getline(std::cin, line);) {
    std::vector<double> row;
    std::istringstream words(line);
    for (double value = 0; words >> value;) row.push_back(value);
    if (!words.eof()) throw std::invalid_argument("not a line of numbers: " + line);
    if (row.empty()) continue;

    const auto x = linclass::dense(row.data(), 1, static_cast<std::int64_t>(row.size()));
    std::array<std::int64_t, 2> best{};
    std::array<double, 2> scores{};
    double depth = 0;
    scorer.top_k(x, 2, best, scores);
    scorer.depth(x, {&depth, 1});
    std::cout << model.label(best[0]) << ' ' << scores[0] << ", then " << model.label(best[1])
              << ' ' << scores[1] << "; depth " << depth << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
