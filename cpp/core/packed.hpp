// A model as the kernels see it. Arrays with an entry for each class or feature are padded to
// whole cache lines.
#pragma once

#include <atomic>
#include <cstdint>

#include "core/basics.hpp"

namespace linclass {

/// A matrix stored feature by feature, in panels of `width` classes; the last may be narrower.
/// A whole vector may be read at any class.
template <class E>
struct Panels {
  E* data = nullptr;
  Index length = 0;  ///< Elements for each class.
  Index width = 0;
  Index stored_classes = 0;  ///< With the padding.

  [[nodiscard]] Block<E> starting_at(Index first_class) const {
    return {data + first_class * length, std::min(width, stored_classes - first_class)};
  }
  [[nodiscard]] Index size() const { return length * stored_classes + padded<E>(1); }
};

/// The right-hand side of a product, with its share of the error bound (bounds.hpp).
template <class T>
struct Operand {
  Index classes = 0;
  Index features = 0;
  Block<const T> rows{};
  Panels<T> panels;            ///< No data if the method in use needs none.
  T* feature_scale = nullptr;  ///< m_d
  T* class_scale = nullptr;    ///< r_c
  T size_floor = 0;            ///< m_bias, at least kTiny
  T size_limit = 0;            ///< A row of this size may overflow, or is not finite.
};

/// Weights in 8 bits, with what bounds their error (kernels/screen_weights.hpp).
template <class T>
struct Screen {
  Panels<std::int32_t> panels;         ///< Four features in each element.
  std::int32_t* correction = nullptr;  ///< Undoes the offset that makes rows unsigned.
  T* feature_gain = nullptr;           ///< Powers of two that multiply a row.
  T* step = nullptr;                   ///< The weight that an integer 1 stands for.
  T* class_error = nullptr;
  T* class_size = nullptr;
  Index peak_count = 0;     ///< A peak is the best score in one lane of one panel.
  T* peak_error = nullptr;  ///< The largest class_error behind each.
  T length_share = 0;       ///< How much of a row's length counts towards its error.
  T error_floor = 0;
  T size_limit = 0;
  bool has_centre = false;
  bool has_gains = false;
  bool usable = false;
};

/// Two 16-bit integers.
using WordPair = std::uint32_t;

/// Limits of the word screen: its rounding stays small, and a class takes at most half a key.
inline constexpr Index kMostWordFeatures = 4096;
inline constexpr Index kMostWordClasses = 65536;
/// Up to this many features, scoring a whole row again is cheap.
inline constexpr Index kShortWordRow = 48;

/// Weights in 16 bits, with the bias as one more feature (kernels/word_weights.hpp).
struct WordScreen {
  Index classes = 0;
  Index features = 0;
  Index length = 0;           ///< Pairs for each class.
  Block<WordPair> weights{};  ///< A line for each pair.
  float* feature_gain = nullptr;
  float bias_feature = 0;       ///< Its value in every row.
  float length_limit = 0;       ///< A row this long is left to the float kernel.
  float size_per_length = 0;    ///< Bounds sum |x_d| by the length of a row.
  std::int32_t class_bits = 0;  ///< A mask.
  std::int32_t margin = 0;      ///< A key that leads by more than this belongs to the label.
  bool has_gains = false;
  bool usable = false;

  /// Features that belong to both halves of a row. Halves a multiple of 4 KiB apart would compete
  /// for the same sets of the first cache.
  [[nodiscard]] Index overlap() const { return features % 2048 == 0 ? 64 : features & 1; }
  [[nodiscard]] Index second_half() const { return (features - overlap()) / 2; }
  [[nodiscard]] Index bias_pair() const { return overlap() > 0 ? 0 : length - 1; }

  /// Long rows are often in doubt, and then their sums spare scoring every class again.
  [[nodiscard]] bool keeps_sums() const { return features > kShortWordRow; }
  /// Whether lines are padded, so that lanes can run along them.
  [[nodiscard]] bool has_class_lanes() const { return !keeps_sums() && classes >= 64; }
  [[nodiscard]] bool is_short_for_lanes(Index rows, Index lanes) const {
    return has_class_lanes() && 4 * rows <= 3 * lanes;
  }
};

/// Remembers that recent data defeated the screen. It changes the speed of a call, never its
/// answer, so races are harmless.
class ScreenBackoff {
 public:
  bool should_try() {
    const int skips = skips_.load(std::memory_order_relaxed);
    if (skips > 0) skips_.store(skips - 1, std::memory_order_relaxed);
    return skips == 0;
  }

  void record(bool worked) {
    const int pause = pause_.load(std::memory_order_relaxed);
    if (worked && pause == 0) return;  // The usual case writes nothing that threads share.
    const int next = worked ? pause / 2 : std::min(4 * pause + 2, kLongestPause);
    pause_.store(next, std::memory_order_relaxed);
    if (!worked) skips_.store(next, std::memory_order_relaxed);
  }

 private:
  static constexpr int kLongestPause = 64;  // tiles
  std::atomic<int> skips_{0};
  std::atomic<int> pause_{0};
};

/// What bounds 1 / ||w_i - w_j|| from below: the values themselves, or for many classes the
/// distances of each class from a common point.
template <class T>
struct Separations {
  Block<T> inverse{};
  T* radius = nullptr;
};

/// Limits of the one-row kernel: a bit for each class, and a chain of additions that stays short.
inline constexpr Index kMostQuickClasses = 64;
inline constexpr Index kMostQuickFeatures = 16384;
inline constexpr Index kMostQuickWeights = 65536;

template <class T>
struct Packed {
  Kind kind = Kind::multiclass;
  bool ties_high = false;
  Link link = Link::none;
  Input weights;  ///< With a screen, one more row follows: the centre that it subtracts.
  double* bias = nullptr;
  double* threshold = nullptr;  ///< Null for zeros.
  T* score_bias = nullptr;
  T* decision_bias = nullptr;  ///< The bias less the threshold.
  T* bias_size = nullptr;      ///< The larger of those two, or zero if it masks or kills the class.
  T safe_size = 0;             ///< kSafeSize, or kMaskedSafeSize if any class is masked.
  T* norm = nullptr;           ///< ||w_c||, or NaN if T cannot hold it to full precision.
  Index first_zero_row = -1;
  Operand<T> operand;
  Screen<T> screen;
  WordScreen words;  ///< A model has at most one of the two screens.
  mutable ScreenBackoff backoff;
  Index (*quick_label)(const Packed&, const T* row) = nullptr;  ///< kernels/quick_label.hpp
  T quick_error_factor = 0;
};

}  // namespace linclass
