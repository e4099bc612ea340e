// What one instruction set provides, and the choice among them.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/packed.hpp"
#include "core/plan.hpp"

namespace linclass {

/// Rows in words, and where their ranking goes (kernels/word_product.hpp).
struct WordTile {
  Block<const WordPair> words;  ///< A line for each pair.
  Index rows;
  bool along_classes;
  std::int32_t* best;        ///< The highest key of each row, or zero if that is more.
  std::int32_t* second;      ///< Likewise.
  Block<std::int32_t> sums;  ///< A line for each class. May be null.
};

using RankWords = void (*)(const WordScreen& screen, const WordTile& tile, Prefetcher ahead);

/// The screen's product is compiled apart from the rest, so that instruction sets which differ
/// only in it share their other kernels.
template <class T>
struct ScreenKernel {
  ByteFormat format;
  void (*multiply)(const Screen<T>& screen, const T* bias, Span classes,
                   Block<const std::int32_t> rows, Index row_count, const T* row_step,
                   Block<T> scores, T* peaks, Prefetcher ahead);
  RankWords rank_words;  ///< Null where words are no faster than floats.
};

template <class T>
struct Job {
  const Packed<T>& model;
  const Input& input;
  const Request& request;
  const Plan& plan;
  const Separations<T>* separations;  ///< For depth only.
  const ScreenKernel<T>* screen;      ///< Null keeps every tile on the float path.
  std::atomic<Index>* screened_rows;  ///< If not null, counts the rows that the screen settles.
};

template <class T>
struct Kernels {
  TileShape shape;

  // Building a model, in this order. The arrays have been carved already.
  Status (*read_biases)(const Definition&, Packed<T>&);
  void (*copy_rows)(const Input&, Block<T> to, T* buffer);
  Status (*prepare_operand)(Packed<T>&);
  void (*measure_norms)(Packed<T>&, T* buffer);
  void (*prepare_screen)(Packed<T>&, ByteFormat, T* centre, T* buffer);
  void (*prepare_words)(Packed<T>&, T* buffer);
  void (*choose_quick_label)(Packed<T>&);
  void (*measure_separations)(const Packed<T>&, Separations<T>&, T* buffer);

  // Each handles a span of rows, and reports the lowest one that fails.
  Status (*score)(const Job<T>&, Span rows, const Scratch<T>&);
  Status (*score_streamed)(const Job<T>&, Span rows, const Scratch<T>&, const StreamScratch<T>&);
  Status (*argmax)(const Input&, const ReducePlan&, Span rows, T* buffer, Index* out);
  Status (*sign)(const Input&, const ReducePlan&, Span rows, T* buffer, Index* out);

  /// Labels one tile as far as the float bound proves. Lists the other rows in order, counted from
  /// the first of the tile, and returns how many they are.
  Index (*label_by_bound)(const Job<T>&, Span tile, const Scratch<T>&, Index* unsettled);
};

template <template <class> class Table>
struct ForBothTypes {
  Table<float> float32;
  Table<double> float64;

  template <class T>
  [[nodiscard]] const Table<T>& get() const {
    if constexpr (std::is_same_v<T, float>) {
      return float32;
    } else {
      return float64;
    }
  }
};

struct Target {
  const char* name;
  bool (*is_supported)();
  const ForBothTypes<Kernels>* kernels;
  const ForBothTypes<ScreenKernel>* screen;  ///< Null if bytes would not pay.
};

/// The targets that this CPU and its operating system can run, best first; null past the last.
const Target* available_target(int position);

/// Null if there is no such target, or this CPU cannot run it.
const Target* find_target(const char* name);

extern const ForBothTypes<Kernels> kBaselineKernels;
#ifdef __x86_64__
extern const ForBothTypes<Kernels> kAvx2Kernels;
extern const ForBothTypes<Kernels> kAvx512Kernels;
extern const ForBothTypes<ScreenKernel> kAvx2Screen;
extern const ForBothTypes<ScreenKernel> kAvxVnniScreen;
extern const ForBothTypes<ScreenKernel> kAvx512Screen;
extern const ForBothTypes<ScreenKernel> kAvx512VnniScreen;
#elif defined(__aarch64__)
extern const ForBothTypes<Kernels> kNeonKernels;
extern const ForBothTypes<ScreenKernel> kNeonDotScreen;
#endif

}  // namespace linclass
