#include "bindings/runtime.hpp"

#include "core/thread_pool.hpp"

namespace linclass::python {
namespace {

constexpr auto kPollInterval = std::chrono::milliseconds(100);

/// A thread keeps a workspace up to this size between calls.
constexpr std::size_t kKeptWorkspaceBytes = std::size_t{24} << 20U;

Buffer& thread_workspace() {
  thread_local Buffer buffer;
  return buffer;
}

}  // namespace

int thread_limit() {
  const int threads = settings.threads;
  return threads > 1 && settings.within_affinity ? std::min(threads, allowed_cpus()) : threads;
}

bool WithoutGil::check_signals() {
  PyEval_RestoreThread(thread_);
  const bool raised = PyErr_CheckSignals() != 0;
  thread_ = PyEval_SaveThread();
  return raised;
}

void LongCall::run(int workers, Task task, void* context) { run_on_pool(workers, task, context); }

bool LongCall::cancelled(int worker) {
  if (worker != 0 || std::chrono::steady_clock::now() - last_poll_ < kPollInterval) return false;
  const bool raised = released_.check_signals();
  last_poll_ = std::chrono::steady_clock::now();
  return raised;
}

WorkspaceLease::WorkspaceLease() : home_(thread_workspace()), buffer_(std::move(home_)) {}

WorkspaceLease::~WorkspaceLease() {
  if (memory().size <= kKeptWorkspaceBytes) home_ = std::move(buffer_);
}

bool WorkspaceLease::grow(Index bytes) {
  buffer_ = {};
  buffer_ = Buffer(bytes, Buffer::Fill::zeros);
  return static_cast<bool>(buffer_);
}

}  // namespace linclass::python
