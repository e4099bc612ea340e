// Spreads the rows of a call over an executor's threads.
#pragma once

#include "core/arena.hpp"
#include "core/share_chunks.hpp"

namespace linclass {

inline constexpr int kMaxWorkers = 256;

/// Threads in proportion to the work, up to `shares`: waking one takes tens of microseconds.
inline int workers_for(double nanoseconds, Index shares, const Executor* executor) {
  constexpr double kLeastShare = 60e3;
  if (executor == nullptr || nanoseconds < 2 * kLeastShare || shares < 2) return 1;
  const auto most =
      static_cast<double>(std::min<Index>({executor->threads(), kMaxWorkers, shares}));
  return static_cast<int>(std::min(nanoseconds / kLeastShare, most));
}

struct Sharing {
  Index rows;
  Index tile_rows;
  int workers;
  double nanoseconds;
  Executor* executor;
};

/// A chunk that was claimed is completed, so the lowest failing row is found.
template <class Work>
LINCLASS_NOINLINE Status share_with_executor(const Sharing& sharing, const Work& work) {
  // Long enough for prefetching to pay, and short enough for workers to end together.
  const double chunk_nanoseconds = std::min(sharing.nanoseconds / (16 * sharing.workers), 500e3);
  const auto rows = static_cast<Index>(static_cast<double>(sharing.rows) * chunk_nanoseconds /
                                       sharing.nanoseconds);
  Status outcomes[kMaxWorkers]{};
  Executor& executor = *sharing.executor;
  share_chunks(executor, sharing.workers, sharing.rows, round_up(rows + 1, sharing.tile_rows),
               [&](int worker, Span chunk) {
                 const Status status =
                     executor.cancelled(worker) ? Status{Code::cancelled, -1} : work(worker, chunk);
                 if (!status.ok()) outcomes[worker] = status;
                 return status.ok();
               });
  Status lowest;
  for (int worker = 0; worker < sharing.workers; ++worker) {
    const Status& status = outcomes[worker];
    if (!status.ok() && (lowest.ok() || status.where < lowest.where)) lowest = status;
  }
  return lowest;
}

/// Calls work(rows, memory) on spans that cover the rows, where `memory` is what carve(arena) made
/// for that worker. First calls prepare(), once it is known that the workspace is large enough.
template <class Carve, class Prepare, class Work>
LINCLASS_INLINE Status share_rows(const Sharing& sharing, Arena arena, Carve carve, Prepare prepare,
                                  Work work) {
  const Arena start = arena;
  const auto first_memory = carve(arena);
  const Index bytes_each = arena.needed() - start.needed();
  arena.take<char>(bytes_each * (sharing.workers - 1));
  if (!arena.fits()) return {Code::workspace_too_small, arena.needed()};

  const StandardFloats standard;
  if (const Status status = prepare(); !status.ok() || sharing.rows == 0) return status;
  if (sharing.executor == nullptr) return work(Span{0, sharing.rows}, first_memory);
  return share_with_executor(sharing, [&](int worker, Span rows) {
    Arena own = start;
    own.take<char>(bytes_each * worker);
    return work(rows, carve(own));
  });
}

}  // namespace linclass
