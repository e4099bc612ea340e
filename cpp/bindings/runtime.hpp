// What a call from Python runs with: the target, memory, threads, the GIL and signals.
#pragma once

#include <atomic>
#include <chrono>
#include <utility>

#include "bindings/result.hpp"
#include "core/calls.hpp"

namespace linclass::python {

struct Settings {
  std::atomic<const Target*> target{nullptr};  ///< For plain calls and new models.
  std::atomic<int> threads{1};
  std::atomic<bool> within_affinity{true};  ///< A default yields to the CPUs allowed at the call.
  std::atomic<bool> allow_screen{true};
  std::atomic<bool> count_screened{false};
  std::atomic<Index> screened_rows{0};
};

inline Settings settings;

int thread_limit();

/// Releases the GIL while it lives.
class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { PyEval_RestoreThread(thread_); }

  /// Takes the GIL for long enough to run signal handlers. True if one raised.
  bool check_signals();

 private:
  PyThreadState* thread_;
};

/// Releases the GIL while it lives, lends the pool, and lets signal handlers run now and then.
class LongCall final : public Executor {
 public:
  [[nodiscard]] int threads() const override { return thread_limit(); }
  void run(int workers, Task task, void* context) override;
  bool cancelled(int worker) override;

 private:
  WithoutGil released_;
  std::chrono::steady_clock::time_point last_poll_ = std::chrono::steady_clock::now();
};

/// Borrows this thread's workspace. A call from a signal handler finds it gone and makes another.
class WorkspaceLease {
 public:
  WorkspaceLease();
  WorkspaceLease(const WorkspaceLease&) = delete;
  WorkspaceLease& operator=(const WorkspaceLease&) = delete;
  ~WorkspaceLease();

  [[nodiscard]] Workspace memory() const { return buffer_.memory(); }
  bool grow(Index bytes);

 private:
  Buffer& home_;
  Buffer buffer_;
};

/// Below this estimate, handing over the GIL and waiting for it again would cost more than the
/// call.
inline constexpr double kTinyCallNanoseconds = 20e3;

/// Runs call(context), and raises if it fails.
template <class Call>
LINCLASS_INLINE void execute(double nanoseconds, Call call) {
  WorkspaceLease lease;
  const auto attempt = [&](Executor* executor) {
    constexpr auto kRelaxed = std::memory_order_relaxed;
    for (;;) {
      const Status status =
          call(Context{lease.memory(), executor, settings.allow_screen.load(kRelaxed),
                       settings.count_screened.load(kRelaxed) ? &settings.screened_rows : nullptr});
      if (status.code != Code::workspace_too_small) return status;
      if (!lease.grow(status.where)) return Status{Code::out_of_memory, 0};
    }
  };
  Status status;
  if (nanoseconds < kTinyCallNanoseconds) {
    status = attempt(nullptr);
  } else {
    LongCall long_call;
    status = attempt(&long_call);
  }
  check(status);
}

}  // namespace linclass::python
