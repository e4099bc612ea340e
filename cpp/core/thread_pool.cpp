#include "core/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <new>
#include <thread>

#ifndef _WIN32
#include <pthread.h>
#endif
#ifdef __linux__
#include <sched.h>
#endif

#include "core/model.hpp"

namespace linclass {
namespace {

class Pool {
 public:
  /// Invites helpers. False if the pool is taken.
  bool begin(int helpers, Executor::Task task, void* context) {
    {
      const std::lock_guard lock(mutex_);
      if (task_ != nullptr) return false;
      task_ = task;
      context_ = context;
      joined_ = 0;
      invited_ = helpers;
      grow_to(helpers);
    }
    ++calls_;
    for (int i = 0; i < helpers; ++i) invitation_.notify_one();
    return true;
  }

  /// Withdraws the invitations that are left, and waits for the helpers that came.
  void end() {
    std::unique_lock lock(mutex_);
    invited_ = joined_;
    lock.unlock();
    // They are usually within a tile of their end, which is sooner than this thread would wake.
    for (int i = 0; i < kYieldsBeforeSleep && working_ > 0; ++i) std::this_thread::yield();
    lock.lock();
    all_done_.wait(lock, [this] { return working_ == 0; });
    task_ = nullptr;
  }

 private:
  static constexpr int kYieldsBeforeSleep = 200;

  /// About as long as waking takes, so lingering at most doubles what a pause costs.
  static constexpr auto kLinger = std::chrono::microseconds(60);

  /// Stays awake for a moment, since calls often come in a row.
  void linger(unsigned last_call) const {
    const auto end = std::chrono::steady_clock::now() + kLinger;
    while (calls_ == last_call && std::chrono::steady_clock::now() < end) std::this_thread::yield();
  }

  void grow_to(int helpers) {
    try {
      for (; threads_ < helpers; ++threads_) std::thread([this] { serve(); }).detach();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
    }
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      invitation_.wait(lock, [this] { return joined_ < invited_; });
      const int worker = ++joined_;
      ++working_;
      lock.unlock();
      task_(context_, worker);
      lock.lock();
      if (--working_ == 0) all_done_.notify_one();
      const unsigned last_call = calls_;
      lock.unlock();
      linger(last_call);
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable invitation_;
  std::condition_variable all_done_;
  Executor::Task task_ = nullptr;
  void* context_ = nullptr;
  int threads_ = 0;
  int invited_ = 0;
  int joined_ = 0;
  std::atomic<int> working_{0};
  std::atomic<unsigned> calls_{0};
};

// Never destroyed: its threads may outlive main, and in a child its lock may be held for ever.
std::atomic<Pool*> current_pool{nullptr};

Pool* shared_pool() {
  if (Pool* pool = current_pool.load()) return pool;
#ifndef _WIN32
  pthread_atfork(nullptr, nullptr, [] { current_pool.store(nullptr); });
#endif
  return publish(current_pool, std::unique_ptr<Pool>(new (std::nothrow) Pool));
}

}  // namespace

void run_on_pool(int workers, Executor::Task task, void* context) {
  Pool* pool = workers > 1 ? shared_pool() : nullptr;
  const bool helped = pool != nullptr && pool->begin(workers - 1, task, context);
  task(context, 0);
  if (helped) pool->end();
}

int allowed_cpus() {
#ifdef __linux__
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) return CPU_COUNT(&cpus);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace linclass
