#include "core/calls.hpp"

#include "core/packing.hpp"
#include "core/share_rows.hpp"

namespace linclass {
namespace {

/// A plain call may pack weights of up to this size in its workspace.
constexpr Index kPlainPackingBytes = Index{2} << 20;

constexpr Index kRowsWorthPacking = 96;

// For each thread.
constexpr Index kLeastSharedRows = 6;
constexpr Index kLeastSharedClasses = 32;

Status nothing_to_prepare() { return {}; }

template <class T>
LINCLASS_INLINE Status check_call(const Packed<T>& model, const Input& input,
                                  const Request& request) {
  if (input.features != model.weights.features) return {Code::wrong_width, 0};
  if (sizeof(T) == 4 && needs_float64(input)) return {Code::unsupported, 0};
  const Op op = request.op;
  const bool competing = model.kind == Kind::multiclass;
  if (op == Op::top_k || op == Op::top_k_probabilities) {
    if (!competing) return {Code::unsupported, 0};
    if (request.k < 1 || request.k > model.weights.rows) return {Code::invalid_k, 0};
  }
  if (op == Op::distance && competing) return {Code::unsupported, 0};
  if (op == Op::distance && model.first_zero_row >= 0)
    return {Code::no_hyperplane, model.first_zero_row};
  return uses_link(op) && model.link == Link::none ? Status{Code::no_link, 0} : Status{};
}

/// Lines of chosen classes that a finishing step keeps.
Index places(const Request& request) {
  return request.op == Op::top_k || request.op == Op::top_k_probabilities ? request.k : 2;
}

LINCLASS_INLINE Sharing sharing_for(const Input& input, Index classes, const TileShape& shape,
                                    Op op, const Context& context, bool screened = false) {
  if (context.executor == nullptr) return {input.rows, 1, 1, 0, nullptr};
  const double nanoseconds = estimate_nanoseconds(input, classes, pace_of(shape, op, screened));
  return {input.rows, 1, workers_for(nanoseconds, input.rows / kLeastSharedRows, context.executor),
          nanoseconds, context.executor};
}

/// Threads share the classes where the rows are too few to share, or so few that each thread would
/// spend its time reading all the weights, at `weight_size` bytes each.
LINCLASS_INLINE Crew crew_for(const Input& input, Index classes, Index weight_size,
                              Executor* executor) {
  if (executor == nullptr) return {};
  const Index bytes = classes * input.features * weight_size;
  // The caller finishes the tile alone, which is a small share only for long rows.
  const bool heavy = bytes > kNearWeightBytes && input.features >= 256;
  if (input.rows >= (heavy ? 5 : 2) * kLeastSharedRows) return {};
  const double nanoseconds =
      static_cast<double>(bytes) * (0.02 + 0.004 * static_cast<double>(input.rows));
  return {executor, workers_for(nanoseconds, classes / kLeastSharedClasses, executor) - 1};
}

template <class T>
const ScreenKernel<T>* screen_kernel(const Packed<T>& model, const Plan& plan, const Target& target,
                                     const Context& context) {
  const bool planned = plan.screen ? model.screen.usable : plan.word_rows > 0 && model.words.usable;
  return planned && context.allow_screen ? &target.screen->get<T>() : nullptr;
}

/// Labels by a model's narrowed copy. `exact` takes the rows that it leaves in doubt.
Status run_narrowed(const Model<float>& narrowed, const Job<double>& exact, Sharing sharing,
                    const Context& context) {
  const Packed<float>& model = narrowed.packed();
  const ForBothTypes<Kernels>& kernels = *narrowed.target().kernels;
  const Input& input = exact.input;
  const Plan plan =
      make_plan(input, model.operand.classes, kernels.float32.shape,
                purpose_of(exact.request, model.kind, false, nullptr), sharing.workers);
  sharing.tile_rows = plan.tile_rows;
  const Job<float> job{model, input, exact.request, plan, nullptr, nullptr, nullptr};
  struct Memory {
    Scratch<float> narrow;
    Scratch<double> wide;
    Index* unsettled;
  };
  const auto label_tile = [&](Span tile, const Memory& memory) {
    if (!model.backoff.should_try()) return kernels.float64.score(exact, tile, memory.wide);
    const Index count = kernels.float32.label_by_bound(job, tile, memory.narrow, memory.unsettled);
    // A lone row costs several times its share of a tile.
    const bool worked = count <= 1 + tile.count / 16;
    model.backoff.record(worked);
    if (!worked) return kernels.float64.score(exact, tile, memory.wide);
    if (context.screened_rows != nullptr) *context.screened_rows += tile.count - count;
    Job<double> unscreened = exact;
    unscreened.screen = nullptr;
    Status status;
    for (Index i = 0; i < count && status.ok(); ++i)
      status =
          kernels.float64.score(unscreened, {tile.first + memory.unsettled[i], 1}, memory.wide);
    return status;
  };
  return share_rows(
      sharing, Arena(context.workspace),
      [&](Arena& own) {
        return Memory{carve_scratch<float>(own, plan, model, input.features, 1),
                      carve_scratch<double>(own, exact.plan, exact.model, input.features, 1),
                      own.take<Index>(plan.tile_rows)};
      },
      nothing_to_prepare,
      [&](Span rows, const Memory& memory) {
        Status status;
        for (Index first = rows.first; first < rows.end() && status.ok(); first += plan.tile_rows)
          status = label_tile(piece(first, plan.tile_rows, rows.end()), memory);
        return status;
      });
}

/// A plain call with enough rows: pack the weights, then go on as a model.
template <class T>
Status run_packed(const Definition& definition, const Target& target, const Input& input,
                  const Request& request, const Context& context) {
  const Kernels<T>& kernels = target.kernels->get<T>();
  const Input& weights = definition.weights;
  Sharing sharing = sharing_for(input, weights.rows, kernels.shape, request.op, context);
  // Building a screen costs about as much as scoring a thousand rows without one.
  const ScreenKind wanted =
      input.rows >= 4096 ? screen_for<T>(definition, target) : ScreenKind::none;
  const WordScreen words = word_screen_of(weights);
  const Plan plan = make_plan(
      input, weights.rows, kernels.shape,
      purpose_of(request, definition.kind, wanted == ScreenKind::bytes && request.op == Op::labels,
                 wanted == ScreenKind::words ? &words : nullptr),
      sharing.workers);
  const bool screens = plan.screen || plan.word_rows > 0;
  sharing.tile_rows = plan.shared_rows();
  const bool panels =
      weights.rows > 1 && (plan.method == Method::chain_classes || plan.method == Method::sparse);
  const Parts parts{true, plan.screen || !has_rows_of<T>(weights), panels,
                    request.op == Op::distance, screens ? wanted : ScreenKind::none};

  Arena arena(context.workspace);
  Packed<T> model;
  Packer<T> packer(definition, target, parts, arena, model);
  const Index model_bytes = arena.needed();
  T* buffer = arena.take<T>(packer.buffer_size());
  Job<T> job{model, input, request, plan, nullptr, nullptr, context.screened_rows};
  return share_rows(
      sharing, arena,
      [&](Arena& own) { return carve_scratch<T>(own, plan, model, input.features, 1); },
      [&] {
        if (screens) std::memset(context.workspace.data, 0, static_cast<std::size_t>(model_bytes));
        const Status status = packer.fill(buffer);
        job.screen = screen_kernel(model, plan, target, context);
        return status.ok() ? check_call(model, input, request) : status;
      },
      [&](Span rows, const Scratch<T>& scratch) { return kernels.score(job, rows, scratch); });
}

template <class T>
StreamScratch<T> carve_stream(Arena& arena, const Plan& product, int workers,
                              const Definition& definition, Index block_rows,
                              const TileShape& shape) {
  const Input& weights = definition.weights;
  return {product,
          carve_operand<T>(arena, block_rows, weights.features, shape,
                           product.method == Method::chain_classes),
          arena.take<T>(load_buffer_size<T>(block_rows, weights.features)),
          arena.take<T>(workers * tile_buffer_size<T>(product)),
          arena.take<T>(padded<T>(weights.rows) + padded<T>(1)),
          definition.bias.data != nullptr};
}

/// A plain call with few rows or large weights, which packing would cost more than it saves.
template <class T>
Status run_streamed(const Definition& definition, const Target& target, const Input& input,
                    const Request& request, const Context& context) {
  const Kernels<T>& kernels = target.kernels->get<T>();
  const Input& weights = definition.weights;
  Sharing sharing = sharing_for(input, weights.rows, kernels.shape, request.op, context);
  Plan plan{};
  plan.crew = crew_for(input, weights.rows, kSizeOf<T>, context.executor);
  if (plan.crew.helpers > 0) sharing.workers = 1;
  const Index block_rows = streamed_block_rows(input, weights.rows, kernels.shape, sharing.workers);
  sharing.tile_rows = block_rows;
  Purpose swapped{};
  swapped.independent = true;
  Plan product = make_plan(weights, block_rows, kernels.shape, swapped, plan.crew.least_tiles());
  // Results are stored in whole vectors, which must not reach into another worker's tile.
  if (plan.crew.helpers > 0) product.tile_rows = padded<T>(product.tile_rows);
  plan.lanes_along_rows = !product.lanes_along_rows;
  plan.tile_rows = block_rows;
  plan.tile_stride = padded<T>(plan.lanes_along_rows ? block_rows : weights.rows);

  Arena arena(context.workspace);
  Packed<T> model;
  Packer<T> packer(definition, target,
                   {false, false, false, request.op == Op::distance, ScreenKind::none}, arena,
                   model);
  T* buffer = arena.take<T>(packer.buffer_size());
  const Job<T> job{model, input, request, plan, nullptr, nullptr, nullptr};
  return share_rows(
      sharing, arena,
      [&](Arena& own) {
        const Scratch<T> scratch = carve_scratch<T>(own, plan, model, 0, 1);
        return std::pair{scratch, carve_stream<T>(own, product, plan.crew.helpers + 1, definition,
                                                  block_rows, kernels.shape)};
      },
      [&] {
        const Status status = packer.fill(buffer);
        return status.ok() ? check_call(model, input, request) : status;
      },
      [&](Span rows, const auto& memory) {
        Status status;
        for (Index first = rows.first; first < rows.end() && status.ok(); first += block_rows) {
          status = kernels.score_streamed(job, piece(first, block_rows, rows.end()), memory.first,
                                          memory.second);
        }
        return status;
      });
}

template <class T>
Status reduce_as(const Target& target, bool is_argmax, const Input& input, Index* out,
                 const Context& context) {
  const Kernels<T>& kernels = target.kernels->get<T>();
  const ReducePlan plan = (is_argmax ? plan_argmax : plan_sign)(input, kernels.shape);
  const auto kernel = is_argmax ? kernels.argmax : kernels.sign;
  Sharing sharing = sharing_for(input, 0, kernels.shape, Op::labels, context);
  sharing.tile_rows = plan.tile_rows;
  const Index rows = plan.lanes_along_rows ? padded<T>(plan.tile_rows) : plan.tile_rows;
  const bool in_place = has_rows_of<T>(input) && !plan.lanes_along_rows && !is_column_major(input);
  return share_rows(
      sharing, Arena(context.workspace),
      [&](Arena& own) {
        return own.take<T>(in_place ? 0 : load_buffer_size<T>(rows, plan.block_features));
      },
      nothing_to_prepare,
      [&](Span span, T* buffer) { return kernel(input, plan, span, buffer, out); });
}

Status reduce(const Target& target, bool is_argmax, const Input& input, Index* out,
              const Context& context) {
  if (input.layout != Layout::dense) return {Code::unsupported, 0};
  return (needs_float64(input) ? reduce_as<double> : reduce_as<float>)(target, is_argmax, input,
                                                                       out, context);
}

}  // namespace

bool needs_float64(const Input& input) {
  if (input.layout != Layout::columns) return !fits_float32(input.values.type);
  return std::any_of(input.columns, input.columns + input.features,
                     [](const Line& column) { return !fits_float32(column.type); });
}

template <class T>
Status run(const Model<T>& model, const Input& input, const Request& request,
           const Context& context) {
  const Packed<T>& packed = model.packed();
  if (const Status status = check_call(packed, input, request); !status.ok()) return status;
  if (request.op == Op::depth && packed.kind == Kind::multiclass &&
      model.separations() == nullptr) {
    return {Code::unsupported, 0};
  }
  const Kernels<T>& kernels = model.target().kernels->template get<T>();
  const Index classes = packed.operand.classes;
  const bool may_screen =
      packed.screen.usable && bytes_pay(request, packed.weights, kSizeOf<T>,
                                        model.target().screen->template get<T>().format);
  const Purpose purpose =
      purpose_of(request, packed.kind, may_screen, packed.words.usable ? &packed.words : nullptr);
  Sharing sharing = sharing_for(input, classes, kernels.shape, request.op, context,
                                may_screen || purpose.words != nullptr);
  Plan plan = make_plan(input, classes, kernels.shape, purpose, sharing.workers);
  if (plan.method == Method::chain_classes && plan.word_rows == 0) {
    const Crew crew = crew_for(input, classes, plan.screen ? 1 : kSizeOf<T>, context.executor);
    if (crew.helpers > 0 && sharing.workers > 1) {
      sharing.workers = 1;
      plan = make_plan(input, classes, kernels.shape, purpose, sharing.workers);
    }
    plan.crew = crew;
  }
  sharing.tile_rows = plan.shared_rows();
  const Job<T> job{packed,
                   input,
                   request,
                   plan,
                   model.separations(),
                   screen_kernel(packed, plan, model.target(), context),
                   context.screened_rows};
  if constexpr (std::is_same_v<T, double>) {
    if (request.op == Op::labels && model.narrowed() != nullptr && context.allow_screen &&
        input.layout != Layout::csr && !needs_float64(input)) {
      return run_narrowed(*model.narrowed(), job, sharing, context);
    }
  }
  return share_rows(
      sharing, Arena(context.workspace),
      [&](Arena& own) {
        return carve_scratch<T>(own, plan, packed, input.features, places(request));
      },
      nothing_to_prepare,
      [&](Span rows, const Scratch<T>& scratch) { return kernels.score(job, rows, scratch); });
}

template <class T>
Status run_plain(const Definition& definition, const Target& target, const Input& input,
                 const Request& request, const Context& context) {
  if (const Status status = check_definition<T>(definition); !status.ok()) return status;
  const Input& weights = definition.weights;
  if (input.features != weights.features) return {Code::wrong_width, 0};
  if (definition.threshold.data != nullptr) return {Code::unsupported, 0};
  const bool fits = weights.features <= kPlainPackingBytes / kSizeOf<T> / weights.rows ||
                    (weights.rows <= 16 && has_rows_of<T>(weights));
  // Streaming has to turn every score, which for short rows soon costs more than packing.
  const Index enough_rows =
      request.op == Op::labels
          ? kRowsWorthPacking
          : std::min(kRowsWorthPacking, kRowsWorthPacking / 2 + weights.features);
  const bool packs =
      input.layout == Layout::csr || weights.rows == 1 ||
      (fits && (input.rows == 0 || input.rows >= std::min(weights.rows, enough_rows)));
  return (packs ? run_packed<T> : run_streamed<T>)(definition, target, input, request, context);
}

Status argmax(const Target& target, const Input& scores, Index* out, const Context& context) {
  if (scores.features < 1 || scores.features > kMaxClasses) return {Code::invalid_shape, 0};
  if (is_64_bit_integer(scores.values.type)) return {Code::unsupported, 0};
  return reduce(target, true, scores, out, context);
}

Status sign(const Target& target, const Input& values, Index* out, const Context& context) {
  return values.features == 0 ? Status{} : reduce(target, false, values, out, context);
}

template Status run(const Model<float>&, const Input&, const Request&, const Context&);
template Status run(const Model<double>&, const Input&, const Request&, const Context&);
template Status run_plain<float>(const Definition&, const Target&, const Input&, const Request&,
                                 const Context&);
template Status run_plain<double>(const Definition&, const Target&, const Input&, const Request&,
                                  const Context&);

}  // namespace linclass
