// Spreads the classes of one product over threads, where the rows are too few to share.
#pragma once

#include "core/share_chunks.hpp"

namespace linclass {

struct Crew {
  Executor* executor = nullptr;
  int helpers = 0;  ///< Beside the calling thread, which is worker 0.

  /// Tiles that cut the classes into at least this many let the workers end together.
  [[nodiscard]] int least_tiles() const { return 1 + 6 * helpers; }

  /// Calls work(worker, span) on spans that cover the classes, and start at multiples of `group`.
  template <class Work>
  void share(Index classes, Index group, const Work& work) const {
    if (helpers == 0) return work(0, Span{0, classes});
    constexpr Index kChunksEach = 12;
    const Index chunk = round_up(divide_up(classes, kChunksEach * (helpers + 1)), group);
    share_chunks(*executor, helpers + 1, classes, chunk, [&](int worker, Span some) {
      work(worker, some);
      return true;
    });
  }
};

}  // namespace linclass
