// Tests the C interface, mostly through the C++ one. Its argument is the directory of model files.
#include "common.hpp"

int main(int count, char** arguments) {
  if (!EXPECT(count == 2)) return test::finish();
  test::test_results();
  test::test_refusals();
  test::test_files(arguments[1]);
  test::test_workspace();
  return test::finish();
}
