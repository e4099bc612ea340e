// Chooses how to multiply, by shape, and lays out the memory for it.
#pragma once

#include <cstdint>

#include "core/arena.hpp"
#include "core/crew.hpp"
#include "core/input.hpp"
#include "core/packed.hpp"
#include "core/prefetcher.hpp"

namespace linclass {

/// What the planner knows of a target, for one float type.
struct TileShape {
  Index lanes;
  Index panel_vectors;  ///< The width of the register tile.
  Index element_size;
};

/// How a target multiplies bytes: unsigned rows within offset +- levels, by signed weights.
struct ByteFormat {
  int levels;
  int offset;
  int partial_steps = 0;  ///< Pairs of products that are summed in 16 bits.

  [[nodiscard]] bool has_dot_products() const { return partial_steps == 0; }
  [[nodiscard]] bool saves_little(Index element_size) const {
    return !has_dot_products() && element_size == 4;
  }
};

/// Rows get 7 bits, and weights are scaled so that those sums fit (kernels/screen_weights.hpp).
inline constexpr ByteFormat kWithoutDotProducts{63, 64, 4};

/// "dot" keeps lanes along the features; "chain" adds one feature at a time, with lanes along the
/// results. Within a family the order of summation is the same, and so are the bits. The second
/// word says what a vector of results runs along.
enum class Method : std::uint8_t { dot_rows, dot_classes, chain_rows, chain_classes, sparse };

struct Plan {
  Method method;
  bool lanes_along_rows;  ///< The tile of scores is stored class by class.
  bool screen;            ///< It is tried first. Its own tile is always stored row by row.
  bool pools_sizes;       ///< The rows of a tile may share one size.
  bool pools_signs;       ///< One class, for which kernels/pooled.hpp is tried first.
  bool reads_as_stored;   ///< One pass takes the input in place, or those of its columns it can.
  bool stores_directly;   ///< The product writes into the result, which then serves as the tile.
  Index word_rows;  ///< In a tile of the word screen, which is tried first. Zero if it is not.
  Index tile_rows;
  Index tile_stride;
  Index block_features;  ///< Loaded at a time.
  Index chain;           ///< The most additions that a term passes through.
  Crew crew;

  /// Threads take rows in multiples of this.
  [[nodiscard]] Index shared_rows() const { return word_rows > 0 ? word_rows : tile_rows; }
};

inline constexpr Index kMostClassesAlongRows = 64;

/// The sums of this many classes fit the registers, beside the sizes.
inline constexpr int kMostOnePassClasses = 5;

/// The longest row that shares its size with its neighbours.
inline constexpr int kMostPooledVectors = 5;

/// The most separate columns that are read together: what hardware prefetchers follow at once.
inline constexpr Index kColumnStreams = 16;

/// A chain restarts after this many bytes of a row, which keeps the error bound small.
inline constexpr Index kChainBytes = 1024;

/// The chains' worth of one row that are loaded at a time.
inline constexpr Index kRunsInBlock = 4;

/// Weights of more bytes than this do not stay in a core's own cache from tile to tile.
inline constexpr Index kCachedWeightBytes = Index{512} << 10;

/// Up to this many, they arrive soon enough without help, and the next rows are prefetched instead.
inline constexpr Index kNearWeightBytes = Index{2} << 20;

/// With fewer rows a product only waits for such weights, and prefetching them slows it down.
inline constexpr Index kRowsThatHideFetching = 4;

/// Features that the steps after the float kernel handle at a time.
inline constexpr Index kRefineChunk = 2048;
inline constexpr int kRefineClasses = 4;

/// The block of weights that is loaded at a time when a model copies them.
inline constexpr Index kCopiedRows = 16;
inline constexpr Index kCopiedFeatures = 256;

/// Top-k scores its k classes again after the screen, which must stay cheap beside scoring all.
inline constexpr Index kClassesPerScreenedPlace = 48;

constexpr bool uses_link(Op op) {
  return op == Op::probabilities || op == Op::log_probabilities || op == Op::top_k_probabilities;
}

/// What a product is for. It decides how free the choice of method is.
struct Purpose {
  bool repeatable;    ///< The order of summation may depend on the model only,
  bool fixed_sizes;   ///< and so may the order in which a row's size is summed.
  bool stores_tile;   ///< Every score is written out, rather than reduced.
  bool ranks;         ///< The classes of each row are ranked.
  bool reduces_rows;  ///< They are ranked or summed.
  bool independent;   ///< The classes do not compete.
  bool only_safety;   ///< Sizes have only to show that a row is safe.
  bool stores_as_is;  ///< The result is the product itself.
  bool may_screen;
  const WordScreen* words;  ///< Null if they may not be used.
};

/// Whether a model that has a byte screen gains from it in this call.
bool bytes_pay(const Request& request, const Input& weights, Index element_size, ByteFormat format);

Purpose purpose_of(const Request& request, Kind kind, bool may_screen, const WordScreen* words);

Plan make_plan(const Input& input, Index classes, const TileShape& shape, Purpose purpose,
               int workers);

enum class ScreenKind : std::uint8_t { none, bytes, words };

/// The screen from which a multiclass model of this shape gains most.
ScreenKind best_screen(Index classes, Index features, const TileShape& shape, ByteFormat format,
                       bool has_words);

/// Whether the word screen transposes rows before it rounds them.
inline bool rounds_by_columns(const Input& input, Index lanes) {
  return is_column_major(input) || input.features <= lanes;
}

/// What makes a call slower than the quickest kind: labels in float32, with 16 lanes.
struct Pace {
  double bytes = 1;    ///< Of each value.
  double vectors = 1;  ///< For 16 values.
  double link = 0;     ///< Nanoseconds for the probabilities of one vector.
};

Pace pace_of(const TileShape& shape, Op op, bool screened);

/// A rough time on one fast core. It only decides on threads and polling.
double estimate_nanoseconds(const Input& input, Index classes, Pace pace = {});

/// Rows of the input in each block, when the weights are streamed past them (kernels/streamed.hpp).
Index streamed_block_rows(const Input& input, Index classes, const TileShape& shape, int workers);

/// For argmax and sign.
struct ReducePlan {
  bool lanes_along_rows;
  Index tile_rows;
  Index block_features;
};

ReducePlan plan_argmax(const Input& scores, const TileShape& shape);
ReducePlan plan_sign(const Input& values, const TileShape& shape);

template <class E>
Panels<E> carve_panels(Arena& arena, Index classes, Index length, Index lanes, Index max_vectors) {
  Panels<E> panels;
  const Index vectors = divide_up(classes, lanes);
  panels.length = length;
  panels.width = divide_up(vectors, divide_up(vectors, max_vectors)) * lanes;
  panels.stored_classes = vectors * lanes;
  panels.data = arena.take<E>(panels.size());
  return panels;
}

template <class T>
Operand<T> carve_operand(Arena& arena, Index classes, Index features, const TileShape& shape,
                         bool with_panels) {
  Operand<T> operand;
  operand.classes = classes;
  operand.features = features;
  operand.feature_scale = arena.take<T>(features);
  operand.class_scale = arena.take<T>(classes);
  if (with_panels) {
    // Padding a few classes to a vector would multiply the memory of a wide, sparse model.
    operand.panels = classes < shape.lanes ? carve_panels<T>(arena, classes, features, classes, 1)
                                           : carve_panels<T>(arena, classes, features, shape.lanes,
                                                             shape.panel_vectors);
  }
  return operand;
}

/// The elements that loading a block needs: its converted form, and that transposed.
template <class T>
constexpr Index load_buffer_size(Index rows, Index features) {
  return rows == 1 ? 2 * padded<T>(features)
                   : rows * padded<T>(features) + features * padded<T>(rows);
}

/// The elements in which a worker loads one tile for the product.
template <class T>
constexpr Index tile_buffer_size(const Plan& plan) {
  // Chains along the rows read whole vectors of them, however few there are.
  const Index rows = plan.method == Method::chain_rows ? padded<T>(plan.tile_rows)
                     : plan.reads_as_stored            ? 0
                                                       : plan.tile_rows;
  return load_buffer_size<T>(rows, plan.block_features);
}

/// The elements that building a screen needs: a vector of rows, as T and as bytes, and two lines.
template <class T>
constexpr Index screen_buffer_size(Index classes, Index features) {
  return padded<T>(classes) + (1 + 2 * padded<T>(1)) * padded<char>(features);
}

/// A class that may belong to the result, and an interval that holds its exact score.
struct Candidate {
  double lower;
  double upper;
  double score;
  Index index;
};

/// An integer as wide as T, so that both fill a vector alike.
template <class T>
using IntFor = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

struct WordScratch {
  float* block;
  WordPair* pairs;
  float* lengths;
  std::int32_t* best;
  std::int32_t* second;
  std::int32_t* sums;
  Index* unsettled;
};

inline WordScratch carve_word_scratch(Arena& arena, const WordScreen& screen, Index tile_rows) {
  const Index rows = padded<float>(tile_rows);
  return {arena.take<float>(load_buffer_size<float>(rows, screen.features)),
          arena.take<WordPair>(padded<WordPair>(screen.length) * rows),
          arena.take<float>(rows),
          arena.take<std::int32_t>(rows),
          arena.take<std::int32_t>(rows),
          arena.take<std::int32_t>(screen.keeps_sums() ? screen.classes * rows : 0),
          arena.take<Index>(rows)};
}

struct RowAndClass {
  std::int32_t row;
  std::int32_t label;
};

/// A bit for each class of a panel.
struct PanelHits {
  RowAndClass start;
  std::uint64_t classes;
};

/// The bounds of a row, among the classes that have been scored again.
template <class T>
struct Standing {
  T floor;  ///< What a rival has to pass, as the screen scores it.
  T lower;
  T upper;
  T second;  ///< The second highest upper bound.
};

/// Scoring more classes than this again costs more than the byte screen saves. Each takes about
/// three times as long when its weights come from memory.
template <class T>
Index most_rescored(Index rows, const Operand<T>& operand, bool saves_little) {
  const bool cached = operand.classes * operand.features * kSizeOf<T> <= 4 * kNearWeightBytes;
  const Index saved = saves_little ? 3 * operand.classes / 4 : operand.classes;
  return (rows + 3) * ((cached ? saved / 8 : saved / 24) + 1);
}

template <class T>
struct ShortlistScratch {
  T* peaks;
  Index* doubtful;
  Standing<T>* standings;
  PanelHits* hits;
  RowAndClass* pairs;
  T* products;
};

template <class T>
ShortlistScratch<T> carve_shortlist(Arena& arena, const Packed<T>& model, Index rows) {
  const Screen<T>& screen = model.screen;
  const Index classes = model.operand.classes;
  const Index pairs =
      std::max(most_rescored(rows, model.operand, false), 2 * rows);  // Leaders take up to two.
  return {arena.take<T>(rows * screen.peak_count),
          arena.take<Index>(rows),
          arena.take<Standing<T>>(rows),
          arena.take<PanelHits>(rows * divide_up(classes, screen.panels.width)),
          arena.take<RowAndClass>(pairs),
          arena.take<T>(pairs + padded<T>(1))};
}

/// One worker's memory.
template <class T>
struct Scratch {
  T* block;
  T* scores;
  T* row_size;
  T* row_error;
  T* row_value;
  T* class_value;
  T* lines;
  IntFor<T>* chosen;
  Candidate* candidates;
  std::int32_t* bytes;
  ShortlistScratch<T> shortlist;
  WordScratch words;
};

template <class T>
LINCLASS_INLINE Scratch<T> carve_scratch(Arena& arena, const Plan& plan, const Packed<T>& model,
                                         Index features, Index k) {
  const Index classes = model.weights.rows;
  const Index rows = plan.tile_rows;
  Scratch<T> scratch;
  scratch.block = arena.take<T>(std::max((plan.crew.helpers + 1) * tile_buffer_size<T>(plan),
                                         plan.screen ? load_buffer_size<T>(rows, features) : 0));
  // A binary model's probabilities take a second column.
  scratch.scores =
      arena.take<T>(std::max(plan.tile_stride * (plan.lanes_along_rows ? classes + 1 : rows),
                             plan.screen ? rows * padded<std::int32_t>(classes) : 0));
  const Index row_slots = rows + padded<T>(1);  // A vector may be stored at any row.
  scratch.row_size = arena.take<T>(row_slots);
  scratch.row_error = arena.take<T>(row_slots);
  scratch.row_value = arena.take<T>(row_slots);
  scratch.class_value = arena.take<T>(classes);
  scratch.lines = arena.take<T>((kRefineClasses + 2) * kRefineChunk);
  scratch.chosen = arena.take<IntFor<T>>(padded<T>(rows) * k);
  scratch.candidates = arena.take<Candidate>(classes + 1);
  scratch.bytes = arena.take<std::int32_t>(plan.screen ? rows * padded<char>(features) / 4 : 0);
  if (plan.screen) scratch.shortlist = carve_shortlist(arena, model, rows);
  if (plan.word_rows > 0) scratch.words = carve_word_scratch(arena, model.words, plan.word_rows);
  return scratch;
}

/// What a worker needs besides, when a block of the input is the operand.
template <class T>
struct StreamScratch {
  Plan product;  ///< Of the weights with the block.
  Operand<T> operand;
  T* rows;
  T* weights_block;
  T* class_size;
  bool has_bias;
};

}  // namespace linclass
