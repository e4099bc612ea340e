// The process's worker threads. They start on first use and sleep when idle; a forked child
// abandons them and starts its own.
#pragma once

#include "linclass/types.hpp"

namespace linclass {

/// As Executor::run. If another call has the pool, the caller does all the work.
void run_on_pool(int workers, Executor::Task task, void* context);

/// The CPUs that this thread may run on now.
int allowed_cpus();

}  // namespace linclass
