#include "core/plan.hpp"

#include "core/input.hpp"

namespace linclass {
namespace {

constexpr Index kKiB = 1024;
constexpr Index kScoreTileBytes = 3072 * kKiB;  // The most that a worker spends on scores.
constexpr Index kLoadedBytes = 768 * kKiB;      // The most that it spends on whole rows.
constexpr Index kLevel1Bytes = 12 * kKiB;       // Leaves room there for weights and results.
constexpr Index kDotBlockBytes = 32 * kKiB;     // Memory is read fastest in long runs.
constexpr Index kFarInputBytes = 16384 * kKiB;  // More is unlikely to be in any cache.
constexpr Index kListedColumnRows = 4096;       // Each column is followed for several pages.
constexpr Index kRowGroup = 48;                 // Whole vectors and whole register tiles.

constexpr Index kBlockBytes = kRunsInBlock * kChainBytes;

Index vectors_in(Index count, const TileShape& shape) {
  return (count + shape.lanes - 1) >> __builtin_ctzll(static_cast<std::uint64_t>(shape.lanes));
}

/// With 16 registers, dot products load more for each sum, and 256-bit squares are cheaper to turn.
bool has_few_registers(const TileShape& shape) { return shape.panel_vectors == 2; }

/// The best method for a long row-major batch. Costs are vector operations for `lanes` rows, fitted
/// to measurements on one CPU with 32 registers and one with 16; near a crossing the methods differ
/// little.
Method batch_method(Index features, Index classes, const TileShape& shape, Purpose purpose) {
  const Index lanes = shape.lanes;
  if (classes == 1 && purpose.independent)
    return 2 * features <= lanes ? Method::chain_rows : Method::dot_rows;
  const bool few = has_few_registers(shape) && classes > 2;
  const Index feature_lanes = vectors_in(features, shape) * lanes;
  const Index class_lanes = vectors_in(classes, shape) * lanes;
  const Index turning = purpose.stores_tile && classes > 1 ? 5 * class_lanes : 0;
  const Index dot =
      (classes + 1) * (feature_lanes + (few ? feature_lanes / 5 + lanes : feature_lanes / 16) +
                       (features <= 2 * lanes ? 3 : 2) * lanes) +
      turning;
  const Index along_rows =
      (classes + 2) * features + (few ? 4 : 6) * std::min(feature_lanes, features + 2) + turning;
  const bool narrow_panel = few && (class_lanes & lanes) != 0;
  const Index storing_a_row = purpose.independent && few ? 15 : 8;  // Signs are checked too.
  const Index along_classes = (class_lanes + (class_lanes == lanes ? 6
                                              : narrow_panel       ? 4
                                                                   : 2)) *
                                  features +
                              (purpose.stores_tile ? storing_a_row : 24) * lanes;
  const Index longest_turned = (few && classes >= 10 && !purpose.stores_tile ? 20 : 8) * lanes;
  const bool turns_rows = along_rows < dot && features <= longest_turned;
  if (classes > kMostClassesAlongRows ||
      (classes > 1 && along_classes < (turns_rows ? along_rows : dot))) {
    return Method::chain_classes;
  }
  return turns_rows ? Method::chain_rows : Method::dot_rows;
}

Method choose_method(const Input& input, Index classes, const TileShape& shape, Purpose purpose) {
  if (input.layout == Layout::csr) return Method::sparse;

  const bool few_rows = 2 * input.rows <= shape.lanes;
  if (is_column_major(input) && !few_rows) {
    // Either the input or the scores have to be turned, and the smaller is cheaper.
    const bool turns_input = purpose.stores_tile && !purpose.reduces_rows &&
                             classes >= std::max(2 * input.features, 2 * Index{shape.lanes});
    return classes > kMostClassesAlongRows || turns_input ? Method::chain_classes
                                                          : Method::chain_rows;
  }
  if (few_rows && !purpose.repeatable && classes <= 2 * shape.lanes) {
    return classes == 1 ? Method::dot_rows : Method::dot_classes;
  }
  const Method batch = batch_method(input.features, classes, shape, purpose);
  const bool ranks_several = purpose.ranks && purpose.stores_tile;  // Top-k and depth.
  // Both chains give the same bits, and a few vectors of classes are slow to reduce.
  const bool slow_to_reduce =
      has_few_registers(shape) && purpose.reduces_rows && input.features <= 16 * shape.lanes
          ? classes <= (ranks_several ? kMostClassesAlongRows : 8 * shape.lanes)
          : purpose.ranks && classes <= shape.lanes;
  if (!few_rows && batch == Method::chain_classes && slow_to_reduce) return Method::chain_rows;
  if (!few_rows || classes == 1) return batch;
  if (batch == Method::dot_rows) return Method::dot_classes;
  return purpose.fixed_sizes ? batch : Method::chain_classes;
}

/// For one class.
bool pools_signs(Method method, const Input& input, const TileShape& shape) {
  const Index features = input.features;
  if (input.rows < shape.lanes || input.layout != Layout::dense) return false;
  // Narrow types would have to be copied first.
  const bool narrow = widens(input.values.type, shape.element_size);
  if (method == Method::chain_rows)
    return features <= kColumnStreams / 2 && !(narrow && is_column_major(input));
  // Several streams read longer rows faster from memory.
  const bool from_memory = input.rows > kFarInputBytes / shape.element_size / features;
  const Index vectors = narrow                                    ? 2
                        : from_memory && has_few_registers(shape) ? 3
                                                                  : kMostPooledVectors;
  return features <= vectors * shape.lanes;
}

bool reads_as_stored(const Plan& plan, const Input& input, Index classes, const TileShape& shape) {
  if (classes > kMostOnePassClasses || plan.pools_signs) return false;
  if (input.layout != Layout::dense) return plan.method == Method::chain_rows;
  const bool narrow = widens(input.values.type, shape.element_size);
  if (plan.method == Method::chain_rows) {
    return narrow && is_column_major(input) &&
           is_loadable(column_of(input, 0), input.values.stride, shape.element_size);
  }
  return plan.method == Method::dot_rows && input.rows >= (narrow ? 2 : 2 * shape.lanes) &&
         input.features >= shape.lanes && (narrow || has_few_registers(shape)) &&
         is_loadable(input.values, input.row_stride, shape.element_size);
}

bool columns_in_place(const Plan& plan, const Input& input, const TileShape& shape) {
  if (plan.reads_as_stored) return true;
  const DType type = shape.element_size == 4 ? DType::float32 : DType::float64;
  return input.layout == Layout::dense && input.values.type == type &&
         input.row_stride == shape.element_size;
}

/// Columns that have to be copied go a few at a time, so that the copy stays in the first cache.
Index column_streams(const Plan& plan, const Input& input, Index classes, const TileShape& shape) {
  if (plan.pools_signs || (plan.reads_as_stored && input.layout == Layout::columns))
    return kColumnStreams / 2;
  // Short columns without gaps are one stream, however many are read together.
  if (has_gapless_columns(input) && input.rows * shape.element_size * kColumnStreams < kLevel1Bytes)
    return std::min(kChainBytes, kLevel1Bytes / input.rows) / shape.element_size;
  // Those a multiple of 4 KiB apart share one set of that cache, which may have only eight ways.
  if (classes <= kMostOnePassClasses && input.layout == Layout::dense &&
      input.values.stride % (4 * kKiB) == 0 && columns_in_place(plan, input, shape))
    return kColumnStreams / 2;
  // One class waits for memory, which serves fewer streams faster. The rows exceed the longest
  // tile, so that no input needs more workspace than one at that length.
  if (classes == 1 && input.features > kColumnStreams && input.rows > 16 * kKiB &&
      input.rows * input.features > kFarInputBytes / shape.element_size &&
      columns_in_place(plan, input, shape))
    return kColumnStreams / 2;
  const bool long_copies =
      input.layout == Layout::dense && input.rows > 256 && !columns_in_place(plan, input, shape);
  return long_copies ? std::min(kColumnStreams, 4 + 2 * classes) : kColumnStreams;
}

/// As many rows as `bytes` hold, in whole groups, and at least one group.
Index rows_within(Index bytes, Index row_bytes, Index group) {
  return std::max(group, bytes / row_bytes / group * group);
}

Index best_tile_rows(const Plan& plan, const Input& input, Index classes, const TileShape& shape) {
  const Index score_bytes = classes * shape.element_size;
  const Index block_bytes = plan.block_features * shape.element_size;
  const Index panel_rows = shape.lanes * shape.panel_vectors;
  switch (plan.screen ? Method::chain_classes : plan.method) {
    case Method::dot_rows:
      // Each stream should be long. Twelve vectors can be shared by two, three or four.
      if (plan.reads_as_stored)
        return rows_within(kLevel1Bytes, score_bytes + shape.element_size, 12 * shape.lanes);
      return rows_within(
          kLevel1Bytes,
          block_bytes / (input.values.stride == shape.element_size ? 16 : 2) + 2 * score_bytes,
          shape.lanes);
    case Method::chain_rows:
      if (input.layout == Layout::columns && plan.reads_as_stored) return kListedColumnRows;
      // Short tiles let the copying of separate columns overlap with fetching them.
      if (input.layout == Layout::columns && input.features > 4)
        return std::max(panel_rows, Index{512} / shape.element_size);
      // What is read in one pass need not stay in the cache.
      if (is_column_major(input) && input.features <= kColumnStreams &&
          classes <= kMostOnePassClasses && columns_in_place(plan, input, shape))
        return rows_within(kLevel1Bytes, score_bytes + shape.element_size, 2 * panel_rows);
      // Long runs down each column suit the memory; a transposed block has to stay in the cache.
      if (!is_column_major(input) || input.features <= kColumnStreams)
        return rows_within(kLevel1Bytes, block_bytes + score_bytes, panel_rows);
      return columns_in_place(plan, input, shape)
                 ? rows_within((classes <= kMostOnePassClasses ? 128 : 64) * kKiB,
                               score_bytes + shape.element_size, panel_rows)
                 : std::max(Index{256},
                            rows_within(3 * kLevel1Bytes, block_bytes + score_bytes, panel_rows));
    case Method::sparse:
      return std::min(Index{256}, rows_within(kLevel1Bytes, score_bytes, 1));
    default:
      break;
  }
  // Each tile reads all the weights, so the larger they are, the more rows should share them.
  // CPUs with few registers tend to have a smaller second cache for those rows.
  const Index row_bytes = input.features * shape.element_size;
  const Index weight_bytes = classes * (plan.screen ? input.features : row_bytes);
  Index rows = weight_bytes > kCachedWeightBytes ? (has_few_registers(shape) ? 2 : 4) * kRowGroup
                                                 : kRowGroup;
  if (weight_bytes <= kNearWeightBytes)
    rows = std::min(rows, rows_within(kCachedWeightBytes / 2, row_bytes, kRowGroup / 2));
  // With few features the scores are the traffic, and should stay in the first cache.
  if (weight_bytes <= kCachedWeightBytes && (plan.screen ? input.features : row_bytes) <= 256) {
    rows = std::min(rows, rows_within(2 * kLevel1Bytes, score_bytes, 6));
  }
  // With short rows and few classes, setting up such a tile would be a quarter of its time.
  const Index small_rows = rows_within(16 * kKiB, score_bytes + row_bytes, 6);
  if (!plan.screen) rows = std::max(rows, std::min(4 * kRowGroup, small_rows));
  rows = std::min(rows, rows_within(kScoreTileBytes, score_bytes, 1));
  if (plan.screen) rows = std::min(rows, rows_within(2 * kLoadedBytes, row_bytes, 1));
  return rows;
}

/// At most `best` rows, in tiles of about equal size of which each worker gets as many.
Index balanced_rows(Index best, Index rows, int workers, Index group) {
  if (workers == 1 && rows <= best) return rows;
  const Index tiles = round_up(divide_up(rows, best), workers);
  return std::min(best, round_up(divide_up(rows, tiles), group));
}

/// Zero if there are too few rows to gain from words.
Index word_tile_rows(const WordScreen& words, const Input& input, const TileShape& shape,
                     int workers) {
  const Index lanes = shape.lanes * shape.element_size / kSizeOf<WordPair>;
  if (!words.has_class_lanes() && 2 * input.rows <= lanes) return 0;
  // On long rows, lanes that are two fifths padding cost what words save.
  if (input.features >= 256 && 3 * round_up(input.rows, lanes) > 5 * input.rows) return 0;
  const Index best = std::min(
      Index{256}, rows_within(kLevel1Bytes, 6 * input.features, lanes * shape.panel_vectors));
  return balanced_rows(best, input.rows, workers, lanes);
}

/// Fitted to measurements. Short rows spread the work after bytes over too few products, and very
/// long ones leave many survivors.
Index classes_where_bytes_overtake(Index features) {
  if (features < 28) return kMostWordClasses;
  if (features <= kShortWordRow) return 1000;
  return 45 + 10000 / (features - 20) + std::max(Index{0}, features - 512) / 30;
}

}  // namespace

bool bytes_pay(const Request& request, const Input& weights, Index element_size,
               ByteFormat format) {
  // What these two do after the screen has to stay cheap beside the product that it saves.
  if (request.op == Op::top_k) return kClassesPerScreenedPlace * request.k <= weights.rows;
  if (request.op != Op::depth) return request.op == Op::labels;
  return weights.features >= 64 && (!format.saves_little(element_size) || weights.rows >= 256);
}

Purpose purpose_of(const Request& request, Kind kind, bool may_screen, const WordScreen* words) {
  const Op op = request.op;
  const bool competing = kind == Kind::multiclass;
  const bool ranks = op == Op::labels || op == Op::depth || op == Op::top_k;
  const bool repeatable = op != Op::labels;
  const bool is_link = op == Op::probabilities || op == Op::log_probabilities;
  const bool as_is = competing && op == Op::scores;
  return {repeatable,
          repeatable && !competing,
          repeatable || kind == Kind::multilabel,
          competing && ranks,
          competing && !as_is,
          !competing,
          is_link || as_is,
          as_is,
          may_screen,
          op == Op::labels ? words : nullptr};
}

Plan make_plan(const Input& input, Index classes, const TileShape& shape, Purpose purpose,
               int workers) {
  Plan plan{};
  const Index features = input.features;
  const int size_shift = shape.element_size == 4 ? 2 : 3;
  plan.method = choose_method(input, classes, shape, purpose);
  plan.screen = purpose.may_screen && plan.method != Method::sparse;
  plan.lanes_along_rows =
      plan.method == Method::dot_rows || plan.method == Method::chain_rows || classes == 1;

  plan.pools_sizes = plan.method == Method::chain_classes && purpose.only_safety &&
                     features <= kBlockBytes >> size_shift;
  plan.stores_directly = purpose.stores_as_is && plan.method == Method::chain_classes &&
                         classes >= 24 * shape.lanes && features <= kChainBytes >> size_shift;
  plan.pools_signs = classes == 1 && purpose.independent && pools_signs(plan.method, input, shape);
  plan.reads_as_stored = reads_as_stored(plan, input, classes, shape);

  const bool is_dot = plan.method == Method::dot_rows || plan.method == Method::dot_classes;
  const bool streams_columns = plan.method == Method::chain_rows && is_column_major(input);
  // Several passes over long rows want a block of the weights to stay in the first cache.
  const bool crowded = classes > 5 && classes * features > (3 * kLevel1Bytes) >> size_shift;
  const Index block_bytes = !is_dot ? kBlockBytes : crowded ? kBlockBytes / 2 : kDotBlockBytes;
  const Index block =
      streams_columns ? column_streams(plan, input, classes, shape) : block_bytes >> size_shift;
  plan.block_features = plan.method == Method::sparse ? block : std::min(features, block);

  const Index run = is_dot ? block : std::min(block, kChainBytes >> size_shift);
  const Index runs = features <= run ? 1 : divide_up(features, run);
  // A dot product ends in a tree over at most 16 lanes. Sizes are always summed so or shorter.
  const Index dot_chain = vectors_in(plan.block_features, shape) + 4;
  plan.chain = std::max(is_dot ? 0 : std::min(features, run), dot_chain) + runs;

  plan.tile_rows = input.rows <= 1
                       ? 1
                       : balanced_rows(best_tile_rows(plan, input, classes, shape), input.rows,
                                       workers, plan.lanes_along_rows ? shape.lanes : 6);
  plan.tile_stride =
      vectors_in(plan.lanes_along_rows ? plan.tile_rows : classes, shape) * shape.lanes;
  if (purpose.words != nullptr && plan.method != Method::sparse)
    plan.word_rows = word_tile_rows(*purpose.words, input, shape, workers);
  return plan;
}

ScreenKind best_screen(Index classes, Index features, const TileShape& shape, ByteFormat format,
                       bool has_words) {
  const bool has_dot_products = format.has_dot_products();
  const bool wide = shape.element_size == 8;
  // Each row has a fixed cost, and longer rows leave more survivors. Fitted to Gaussian data, which
  // leaves more of them than trained models do.
  const Index fewest_for_bytes =
      (has_dot_products ? 1 : 2) * (20 + 3800 / features + features / 100);
  // Up to 2^16 features, a sum of products of bytes within +-127 fits 32 bits.
  const bool bytes =
      features >= (has_dot_products ? 10 : 28) && features <= 65536 && classes >= fewest_for_bytes;

  // Words multiply at half the rate of bytes, but leave next to nothing to do afterwards.
  // Without dot products they beat float32 only where additions have units of their own, which
  // 512-bit vectors lack.
  const bool far_faster = has_dot_products || wide;
  const Index fewest_for_words =
      far_faster ? std::min(Index{12}, 6 + features / 8) - (wide ? 4 : 0)
                 : std::min<Index>(features < 100 ? 18 : 11, 4 + 3 * features / 4);
  const bool words = has_words && (far_faster || has_few_registers(shape)) && features >= 2 &&
                     features <= kMostWordFeatures && classes >= fewest_for_words &&
                     classes <= kMostWordClasses;
  if (!bytes) return words ? ScreenKind::words : ScreenKind::none;
  // Words may serve long batches a little longer, but unlike bytes they do nothing for one row.
  const Index crossing =
      classes_where_bytes_overtake(features) * (wide && has_dot_products ? 2 : 1);
  return words && classes < crossing ? ScreenKind::words : ScreenKind::bytes;
}

Pace pace_of(const TileShape& shape, Op op, bool screened) {
  const double bytes = static_cast<double>(shape.element_size) / 4;
  const double vectors = 16 / static_cast<double>(shape.lanes);
  // A screen multiplies as fast for either type.
  return {bytes, screened ? vectors / bytes : vectors, uses_link(op) ? 4 * bytes : 0};
}

double estimate_nanoseconds(const Input& input, Index classes, Pace pace) {
  const auto rows = static_cast<double>(input.rows);
  const double values = input.layout == Layout::csr ? 8 * static_cast<double>(input.stored)
                                                    : rows * static_cast<double>(input.features);
  const auto width = static_cast<double>(classes);
  // The weights are read once, however few rows there are.
  const double weights =
      input.layout == Layout::csr ? 0 : width * static_cast<double>(input.features);
  const bool in_place = has_rows_of<float>(input) || has_rows_of<double>(input);
  const double reading = pace.bytes * ((in_place ? 0.08 : 0.2) * values + 0.03 * weights);
  const double scoring = width * (0.008 * values + (0.1 + pace.link / 16) * rows);
  return reading + pace.vectors * scoring + 0.5 * rows;
}

Index streamed_block_rows(const Input& input, Index classes, const TileShape& shape, int workers) {
  if (input.rows <= 1) return 1;
  const Index fitting = std::min({Index{256}, kLoadedBytes / (input.features * shape.element_size),
                                  kScoreTileBytes / (classes * shape.element_size)});
  const Index best = fitting >= shape.lanes ? fitting / shape.lanes * shape.lanes : fitting;
  return std::min(input.rows,
                  balanced_rows(std::max(best, Index{1}), input.rows, workers, shape.lanes));
}

ReducePlan plan_argmax(const Input& scores, const TileShape& shape) {
  if (scores.rows <= 1) return {false, 1, scores.features};
  const Index widest = is_column_major(scores) ? kMostClassesAlongRows : 2 * shape.lanes;
  const bool along_rows = scores.features <= widest && scores.rows >= shape.lanes;
  const Index row_bytes = scores.features * shape.element_size;
  const Index most_bytes = is_column_major(scores) ? kLoadedBytes : 2 * kLevel1Bytes;
  const Index rows =
      rows_within(kLevel1Bytes, row_bytes, row_bytes * shape.lanes < most_bytes ? shape.lanes : 1);
  return {along_rows, std::min(rows, scores.rows), scores.features};
}

ReducePlan plan_sign(const Input& values, const TileShape& shape) {
  const bool by_columns = is_column_major(values);
  // Each visit to a column should read several cache lines.
  const Index block =
      std::min(values.features, by_columns ? 128 : kBlockBytes / shape.element_size);
  const Index rows =
      rows_within(kLevel1Bytes, block * shape.element_size, by_columns ? 64 : shape.lanes);
  return {values.features == 1 || (by_columns && values.features == block),
          std::min(rows, std::max(values.rows, Index{1})), block};
}

}  // namespace linclass
