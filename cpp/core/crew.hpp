// Spreads the classes of one product over threads, where the rows are too few to share.
#pragma once

#include <atomic>

#include "core/float_environment.hpp"
#include "core/input.hpp"

namespace linclass {

struct Crew {
  Executor* executor = nullptr;
  int helpers = 0;  ///< Beside the calling thread, which is worker 0.

  /// Calls work(worker, span) on spans that cover the classes, and start at multiples of `group`.
  template <class Work>
  void share(Index classes, Index group, const Work& work) const {
    if (helpers == 0) return work(0, Span{0, classes});
    // Helpers wake late, so all claim small chunks as they go.
    constexpr Index kChunksEach = 12;
    struct Shared {
      const Work& work;
      Index classes;
      Index chunk;
      std::atomic<Index> next{0};
    } shared{work, classes, round_up(divide_up(classes, kChunksEach * (helpers + 1)), group)};
    const auto claim_chunks = [](void* context, int worker) {
      auto& self = *static_cast<Shared*>(context);
      const StandardFloats standard;
      for (Index first = 0; (first = self.next.fetch_add(self.chunk)) < self.classes;)
        self.work(worker, piece(first, self.chunk, self.classes));
    };
    executor->run(helpers + 1, claim_chunks, &shared);
  }
};

}  // namespace linclass
