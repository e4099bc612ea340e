// The plain data that a scoring call takes and returns. Nothing here owns memory.
#ifndef LINCLASS_TYPES_HPP
#define LINCLASS_TYPES_HPP

#include <cstddef>
#include <cstdint>

namespace linclass {

using Index = std::int64_t;

/// Class indices live in 32-bit vector lanes, with room for a vector of padding.
inline constexpr Index kMaxClasses = 2'000'000'000;

enum class DType : std::uint8_t {
  float32,
  float64,
  float16,
  bfloat16,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  boolean,
};

/// Equally spaced numbers, at any alignment.
struct Line {
  const void* data = nullptr;
  Index stride = 0;  ///< In bytes; may be zero or negative.
  DType type = DType::float32;
  bool byte_swapped = false;
};

enum class Layout : std::uint8_t { dense, columns, csr };

/// A matrix that is read in place, one object a row.
struct Input {
  Layout layout = Layout::dense;
  Index rows = 0;
  Index features = 0;
  Line values;                    ///< dense: the first row. csr: the stored values.
  Index row_stride = 0;           ///< dense: bytes from one row to the next.
  const Line* columns = nullptr;  ///< columns: one line for each feature.
  Line indices;                   ///< csr: the feature of each value; contiguous int32 or int64.
  Line offsets;                   ///< csr: rows + 1 positions; contiguous int32 or int64.
  Index stored = 0;               ///< csr: how many values and indices may be read.
};

enum class Link : std::uint8_t { none, softmax, logistic, ovr, modified_huber };

/// Whether the rows of weights compete for one label, or each makes a yes-or-no decision.
enum class Kind : std::uint8_t { multiclass, binary, multilabel };

/// What a classifier means. Building a model copies all of it.
struct Definition {
  Kind kind = Kind::multiclass;
  Input weights;           ///< Dense; one row for each class, or one row if binary.
  Line bias;               ///< One for each row of weights, or no data for zeros.
  Line threshold;          ///< Binary and multilabel: on the score, or no data for zeros.
  bool ties_high = false;  ///< A tie goes to the last class, or to the positive side.
  Link link = Link::none;
};

enum class Op : std::uint8_t {
  scores,               ///< values: rows x classes (one column if binary)
  labels,               ///< labels: rows; multilabel: rows x classes bytes, 0 or 1
  distance,             ///< values: as scores; binary and multilabel only
  depth,                ///< values: rows (multilabel: rows x classes); multiclass: rivals too
  probabilities,        ///< values: rows x classes (two columns if binary)
  log_probabilities,    ///< values: as probabilities
  top_k,                ///< labels and scores: rows x k; multiclass only
  top_k_probabilities,  ///< labels and probabilities: rows x k; multiclass only
};

/// What is written for a class: its index as an int64, or its entry in a table.
struct LabelTable {
  const void* entries = nullptr;
  Index entry_size = sizeof(Index);
};

/// A result, and where to put it. Arrays are contiguous, aligned and apart from the input.
struct Request {
  Op op = Op::labels;
  void* values = nullptr;  ///< Of the model's float type.
  void* labels = nullptr;  ///< Binary: class 0 is the negative one. Optional for depth.
  LabelTable table;
  Index* rivals = nullptr;  ///< Optional for depth: the nearest other class, or -1.
  Index k = 1;
  void* points = nullptr;  ///< Optional for multiclass depth: rows x features, on the boundary.
};

enum class Code : std::uint8_t {
  ok,
  input_not_finite,    ///< where: the lowest such row
  invalid_sparse_row,  ///< where: the lowest such row
  weights_not_finite,  ///< where: the row of weights
  invalid_bias,        ///< NaN or +infinity. where: the class
  invalid_threshold,   ///< Not finite. where: the class
  no_live_class,       ///< Every bias of a multiclass model is -infinity.
  invalid_shape,       ///< No features, no classes, or too many classes.
  wrong_width,
  no_hyperplane,  ///< A distance to weights that are all zero. where: the class
  no_link,
  invalid_k,
  unsupported,          ///< This kind of model has no such result, link or input.
  workspace_too_small,  ///< where: the bytes needed
  out_of_memory,        ///< Only when building a model.
  cancelled,
};

struct Status {
  Code code = Code::ok;
  Index where = 0;

  [[nodiscard]] bool ok() const { return code == Code::ok; }
};

/// Memory for one call at a time, at any alignment. Its content does not matter.
struct Workspace {
  void* data = nullptr;
  std::size_t size = 0;
};

/// Lends threads to a call, and may stop it.
class Executor {
 public:
  using Task = void (*)(void* context, int worker);

  [[nodiscard]] virtual int threads() const = 0;

  /// Calls the task as worker 0 on this thread, and at most once for each of 1 to workers - 1 on
  /// others. Returns when all that started have ended. Workers that never start leave no work.
  virtual void run(int workers, Task task, void* context) = 0;

  /// Polled by each worker between tiles.
  virtual bool cancelled(int /*worker*/) { return false; }

 protected:
  ~Executor() = default;
};

}  // namespace linclass

#endif
