// Scoring allocates nothing and takes no lock. This program replaces glibc's allocator and its
// mutex lock, for every library in the process, by ones that count.
#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <limits>
#include <numeric>

#include "common.hpp"

namespace {

std::atomic<long> allocations{0};
std::atomic<long> locks{0};

void* counted(void* memory) {
  ++allocations;
  return memory;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* memory, size_t size);
void* __libc_memalign(size_t alignment, size_t size);

void* malloc(size_t size) noexcept { return counted(__libc_malloc(size)); }
void* calloc(size_t count, size_t size) noexcept { return counted(__libc_calloc(count, size)); }
void* realloc(void* memory, size_t size) noexcept { return counted(__libc_realloc(memory, size)); }
void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return counted(__libc_memalign(alignment, size));
}
int posix_memalign(void** memory, size_t alignment, size_t size) noexcept {
  *memory = aligned_alloc(alignment, size);
  return *memory != nullptr ? 0 : ENOMEM;
}

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  static const auto lock =
      reinterpret_cast<int (*)(pthread_mutex_t*)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"));
  ++locks;
  return lock(mutex);
}
}
#pragma GCC visibility pop

namespace test {
namespace {

/// Makes every scoring call, of which those that suit the kind of model must give `expected`.
void score_everything(Scorer& scorer, linclass_kind kind, const Matrix& x, Integers& labels,
                      linclass_output values, linclass_status expected) {
  linclass_scorer* handle = scorer.get();
  linclass_error error;
  const auto expect = [&](bool suits, linclass_status status) {
    EXPECT(status == (suits ? expected : LINCLASS_UNSUPPORTED), status, error.message);
  };
  auto* decisions = reinterpret_cast<std::uint8_t*>(labels.data());
  const std::size_t room = labels.size();
  const bool competing = kind == LINCLASS_MULTICLASS;
  const bool multilabel = kind == LINCLASS_MULTILABEL;
  expect(!multilabel, linclass_predict(handle, &x, labels.data(), room, &error));
  expect(multilabel, linclass_predict_multilabel(handle, &x, decisions, room, &error));
  for (const auto call :
       {linclass_scores, linclass_probabilities, linclass_log_probabilities, linclass_depth}) {
    expect(true, call(handle, &x, values, &error));
  }
  expect(!competing, linclass_distance(handle, &x, values, &error));
  for (const auto call : {linclass_top_k, linclass_top_k_probabilities}) {
    expect(competing, call(handle, &x, 2, labels.data(), room, values, &error));
  }
}

template <class T>
void test_model(linclass_kind kind, std::int64_t rows, std::int64_t features, std::int64_t classes,
                int threads = 1) {
  situation = text("kind", kind, rows, "x", features, "x", classes, "threads", threads);
  // Ties, overflow and NaN each have paths of their own.
  std::vector<float> weights = noise<float>(classes * features, 1);
  std::copy_n(weights.begin(), features, weights.end() - features);
  std::vector<T> values = noise<T>((rows + 1) * features, 2);
  std::fill_n(values.begin() + features, features, 0);
  std::fill_n(values.begin() + 2 * features, features, std::numeric_limits<T>::max());
  values.back() = NAN;
  Integers positions(std::max(rows + 1, features));
  std::iota(positions.begin(), positions.end(), 0);
  const Integers first_column(rows, 0);
  Integers labels((rows + 1) * (classes + 1));
  std::vector<T> results(labels.size());
  const linclass_output output = linclass::IntoValues(results).output;

  long before = allocations;
  const auto link = kind == LINCLASS_MULTICLASS ? LINCLASS_SOFTMAX : LINCLASS_LOGISTIC;
  const Classifier model(definition_of(kind, dense(weights.data(), classes, features), link));
  Scorer scorer(model, {threads, sizeof(T) == 8, 1});
  EXPECT(allocations > before, "or else the counter does not see the library");

  before = allocations;
  const long locks_before = locks;
  for (const Matrix& x : {dense(values.data(), 1, features), dense(values.data(), rows, features),
                          linclass::strided(values.data(), rows, features, 1, rows),
                          linclass::csr(values.data(), rows, features, first_column.data(),
                                        positions.data(), rows)}) {
    score_everything(scorer, kind, x, labels, output, LINCLASS_OK);
  }
  score_everything(scorer, kind, dense(values.data(), rows + 1, features), labels, output,
                   LINCLASS_NOT_FINITE);
  const long allocated = allocations - before;
  const long locked = locks - locks_before;
  EXPECT(allocated == 0, allocated);
  // The pool's lock shows that this counter, too, sees the library.
  EXPECT((locked > 0) == (threads > 1), locked);
}

template <class T>
void test_models() {
  test_model<T>(LINCLASS_MULTICLASS, 100, 64, 10);
  test_model<T>(LINCLASS_MULTICLASS, 12, 100, 190);
  test_model<T>(LINCLASS_BINARY, 50, 1100, 1);
  test_model<T>(LINCLASS_MULTILABEL, 70, 5, 20);
}

}  // namespace
}  // namespace test

int main() {
  test::test_models<float>();
  test::test_models<double>();
#ifdef LINCLASS_THREADS
  test::test_model<float>(LINCLASS_BINARY, 30'000, 64, 1, 2);
#endif
  return test::finish();
}
