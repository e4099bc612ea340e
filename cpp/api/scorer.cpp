// Makes a scorer ready for any call, so that none has to allocate.
#include "api/scorer.hpp"

#include "core/input.hpp"
#include "core/share_rows.hpp"

#ifdef LINCLASS_THREADS
#include "core/thread_pool.hpp"
#endif

namespace linclass::api {

#ifdef LINCLASS_THREADS
PoolShare::PoolShare(int threads) : threads_(std::clamp(threads, 1, kMaxWorkers)) {}
void PoolShare::run(int workers, Task task, void* context) { run_on_pool(workers, task, context); }
#else
PoolShare::PoolShare(int /*threads*/) : threads_(1) {}
void PoolShare::run(int /*workers*/, Task task, void* context) { task(context, 0); }
#endif

namespace {

/// The most memory that one thread needs for any result on this input. The core names the size
/// when it is given none, and reads no data for that.
Index workspace_for(const linclass_scorer& scorer, const Input& input) {
  Index most = 0;
  const auto probe = [&](Op op, Index k) {
    const Status status = scorer.run(input, {op, nullptr, nullptr, {}, nullptr, k});
    if (status.code == Code::workspace_too_small) most = std::max(most, status.where);
  };
  for (const Op op : {Op::labels, Op::scores, Op::distance, Op::depth, Op::probabilities,
                      Op::log_probabilities}) {
    probe(op, 1);
  }
  // The need grows with k, but drops once, where the screen stops being used.
  for (const Index k :
       {Index{1}, scorer.info.classes / kClassesPerScreenedPlace, scorer.info.classes}) {
    probe(Op::top_k, k);
    probe(Op::top_k_probabilities, k);
  }
  return most;
}

/// The same on any input. A few rows have methods of their own, and many make the largest tiles.
Index largest_workspace(const linclass_scorer& scorer) {
  constexpr Index kFewRows = 16;
  constexpr Index kManyRows = Index{1} << 30;
  const Index features = scorer.info.features;
  Index most = 0;
  for (Index rows = 1; rows <= kManyRows; rows = rows < kFewRows ? rows + 1 : rows * 4) {
    // Tiles differ with the size of an element, and with whether it is read in place.
    for (const DType type : {DType::uint8, DType::float32, DType::float64}) {
      const Index size = size_of(type);
      const Line values{nullptr, size, type, false};
      const Line positions{nullptr, 4, DType::int32, false};
      const Input by_rows{Layout::dense, rows, features, values, size * features,
                          nullptr,       {},   {},       0};
      Input by_columns = by_rows;
      by_columns.values.stride = size * rows;
      by_columns.row_stride = size;
      // Columns a multiple of 4 KiB apart get shorter tiles than others.
      Input by_staggered_columns = by_columns;
      by_staggered_columns.values.stride += size;
      const Input sparse{Layout::csr, rows,      features,  values, 0,
                         nullptr,     positions, positions, rows};
      for (const Input& input : {by_rows, by_columns, by_staggered_columns, sparse}) {
        most = std::max(most, workspace_for(scorer, input));
      }
    }
  }
  return most;
}

Status choose_engine(linclass_scorer& scorer) {
  Engines& engines = *scorer.engines;
  if (scorer.info.type == LINCLASS_FLOAT32) {
    scorer.narrow = engines.narrow.get();
    return scorer.has_depth ? scorer.narrow->prepare_depth() : Status{};
  }
  scorer.wide = engines.wide.load();
  if (scorer.wide == nullptr) {
    Status status;
    auto built =
        Model<double>::build(engines.narrow->definition(), engines.narrow->target(), status);
    if (!status.ok()) return status;
    scorer.wide = publish(engines.wide, std::move(built));
  }
  return scorer.has_depth ? scorer.wide->prepare_depth() : Status{};
}

Status prepare(linclass_scorer& scorer) {
  if (const Status status = choose_engine(scorer); !status.ok()) return status;
  const int threads = scorer.pool.threads();
  scorer.memory = Buffer(largest_workspace(scorer) * threads, Buffer::Fill::none);
  if (!scorer.memory) return {Code::out_of_memory, 0};
  scorer.context.workspace = scorer.memory.memory();
  if (threads > 1) {
    scorer.context.executor = &scorer.pool;
    // Starts the threads now.
    scorer.pool.run(threads, [](void* /*context*/, int /*worker*/) {}, nullptr);
  }
  return {};
}

}  // namespace
}  // namespace linclass::api

using namespace linclass::api;

linclass_status linclass_scorer_create(const linclass_model* model,
                                       const linclass_scorer_options* options,
                                       linclass_scorer** scorer, linclass_error* error) {
  return make_handle(scorer, error, [&] {
    if (model == nullptr) return fail(error, LINCLASS_INVALID_ARGUMENT, "the model is NULL");
    const linclass_scorer_options given = options != nullptr ? *options : linclass_scorer_options{};
    if (given.threads < 0) {
      return fail(error, LINCLASS_INVALID_ARGUMENT, "threads is negative: %d", given.threads);
    }
    std::unique_ptr<linclass_scorer> made(
        new linclass_scorer{model->info, model->engines, PoolShare(given.threads),
                            given.depth != 0 || model->info.kind != LINCLASS_MULTICLASS});
    if (given.float64 != 0) made->info.type = LINCLASS_FLOAT64;
    if (const linclass::Status status = prepare(*made); !status.ok()) return explain(status, error);
    *scorer = made.release();
    return LINCLASS_OK;
  });
}

void linclass_scorer_free(linclass_scorer* scorer) { delete scorer; }
