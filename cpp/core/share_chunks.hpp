// The loop in which an executor's threads claim their work.
#pragma once

#include <atomic>

#include "core/basics.hpp"
#include "core/float_environment.hpp"

namespace linclass {

/// Calls work(worker, span) on chunks that cover `total` items, until a call returns false. Helpers
/// wake late, so all claim chunks as they go. Every chunk before one that was claimed is claimed
/// too.
template <class Work>
void share_chunks(Executor& executor, int workers, Index total, Index chunk, const Work& work) {
  struct Shared {
    const Work& work;
    Index total;
    Index chunk;
    std::atomic<Index> next{0};
  } shared{work, total, chunk};
  const auto claim = [](void* context, int worker) {
    constexpr auto kRelaxed = std::memory_order_relaxed;
    auto& self = *static_cast<Shared*>(context);
    const StandardFloats standard;
    for (Index first = 0; (first = self.next.fetch_add(self.chunk, kRelaxed)) < self.total;) {
      if (!self.work(worker, piece(first, self.chunk, self.total)))
        self.next.store(self.total, kRelaxed);
    }
  };
  executor.run(workers, claim, &shared);
}

}  // namespace linclass
