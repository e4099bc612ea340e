// The whole test framework: expectations that count their failures and say where they were.
#pragma once

#include <atomic>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string>

namespace test {

inline std::atomic<int> failures{0};

/// Printed with each failure.
inline thread_local std::string situation;

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.precision(18);
  ((stream << parts << ' '), ...);
  return stream.str();
}

inline bool fail(const char* file, int line, const std::string& what) {
  constexpr int kMostShown = 40;
  if (++failures <= kMostShown) {
    std::cerr << file << ':' << line << ": " << what << "\n  in " << situation << '\n';
  }
  return false;
}

inline int finish() {
  if (failures > 0) std::cerr << failures << " expectations failed\n";
  return failures > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace test

/// EXPECT(condition, details...) is the condition. The details are evaluated only if it is false.
#define EXPECT(...) EXPECT_WITH_DETAILS(__VA_ARGS__, "")
#define EXPECT_WITH_DETAILS(condition, ...) \
  ((condition) || test::fail(__FILE__, __LINE__, test::text("expected", #condition, __VA_ARGS__)))
