#pragma once

#include <vector>

#include "subject.hpp"

namespace test {

struct Setting {
  std::vector<const Target*> targets;
  std::uint64_t seed = 1;
  Index problems = 600;  ///< How many random ones.
};

void test_random_problems(const Setting& setting);
void test_large_shapes(const Setting& setting);
void test_one_row_kernel(const Setting& setting);
void test_screen(const Setting& setting);
void test_repeatability(const Setting& setting);
void test_refusals(const Setting& setting);
void test_argmax_and_sign(const Setting& setting);
void test_threads(const Setting& setting);

}  // namespace test
