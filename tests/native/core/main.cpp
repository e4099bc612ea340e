// Tests the core against exact arithmetic, on every target that this CPU can run.
//
//   core_test [--targets A,B,...] [--seed N] [--problems N] [--suite NAME] [--slack BYTES]
//
// With --targets, or LINCLASS_EXPECTED_TARGETS in the environment, it fails unless the available
// targets are exactly those, best first.
#include <chrono>
#include <iostream>
#include <map>
#include <string>
#include <utility>

#include "../expect.hpp"
#include "suites.hpp"

int main(int count, char** arguments) {
  const char* expected = std::getenv("LINCLASS_EXPECTED_TARGETS");
  test::Setting setting;
  std::map<std::string, std::string> options{{"--targets", expected != nullptr ? expected : ""},
                                             {"--seed", std::to_string(setting.seed)},
                                             {"--problems", std::to_string(setting.problems)},
                                             {"--suite", ""},
                                             {"--slack", "0"}};
  for (int i = 1; i < count; i += 2) {
    if (options.count(arguments[i]) == 0 || i + 1 == count) {
      std::cerr << "unknown option, or no value: " << arguments[i] << '\n';
      return EXIT_FAILURE;
    }
    options[arguments[i]] = arguments[i + 1];
  }
  test::Memory::slack = std::stoul(options["--slack"]);
  setting.seed = std::stoull(options["--seed"]);
  setting.problems = std::stoll(options["--problems"]);

  std::string names;
  for (int i = 0; const test::Target* target = linclass::available_target(i); ++i) {
    setting.targets.push_back(target);
    names += (i > 0 ? "," : "") + std::string(target->name);
  }
  std::cout << "targets: " << names << '\n';
  EXPECT(options["--targets"].empty() || options["--targets"] == names, options["--targets"]);

  const std::pair<std::string, void (*)(const test::Setting&)> suites[] = {
      {"random", test::test_random_problems}, {"large", test::test_large_shapes},
      {"screen", test::test_screen},          {"repeatability", test::test_repeatability},
      {"refusals", test::test_refusals},      {"reductions", test::test_argmax_and_sign},
      {"one-row", test::test_one_row_kernel}, {"threads", test::test_threads}};
  int suites_run = 0;
  for (const auto& [name, suite] : suites) {
    if (!options["--suite"].empty() && options["--suite"] != name) continue;
    const auto start = std::chrono::steady_clock::now();
    std::cout << name << ": " << std::flush;
    suite(setting);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::cout << taken.count() << " s\n";
    ++suites_run;
  }
  EXPECT(suites_run > 0, "for the suite", options["--suite"]);
  return test::finish();
}
