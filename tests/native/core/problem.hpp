// Models and rows made of integers times powers of two, whose scores are known exactly.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "linclass/types.hpp"

namespace test {

using linclass::DType;
using linclass::Index;
using linclass::Kind;
using linclass::Link;

using Exact = __int128;
using Real = long double;  ///< Its range holds any product of two doubles.

/// The same numbers with every standard library, which its distributions do not promise.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  Index below(Index end) { return static_cast<Index>(engine_() % static_cast<std::uint64_t>(end)); }
  bool one_in(Index count) { return below(count) == 0; }

  /// Of either sign, and below 2^bits in size.
  std::int64_t integer(int bits) {
    const auto size = static_cast<std::int64_t>(engine_() >> (64 - bits));
    return one_in(2) ? size : -size;
  }

  template <class Item>
  Item pick(const std::vector<Item>& items) {
    return items[below(static_cast<Index>(items.size()))];
  }

 private:
  std::mt19937_64 engine_;
};

/// A type holds n * 2^e if |n| < 2^bits, e >= least and e + bits <= top.
struct Format {
  int size;
  int bits;
  int least;
  int top;
  bool is_signed;

  [[nodiscard]] bool is_integer() const { return least == 0; }
};

Format format_of(DType type);

enum class Flavour : std::uint8_t {
  random,
  counts,    ///< Small integers, empty rows and repeated classes: true ties.
  boundary,  ///< Rows within rounding of a boundary.
  twins,     ///< Classes that differ in their last bits.
  lopsided,  ///< One class and some rows dwarf the others.
};

/// Where the largest values lie in their type's range. Two of the `near` ones multiply to its edge.
enum class Level : std::uint8_t { bottom, near_bottom, one, near_top, top };

struct Recipe {
  Index rows;
  Index features;
  Index classes;
  bool wide = false;  ///< The model computes in double.
  Kind kind = Kind::multiclass;
  Link link = Link::softmax;
  Flavour flavour = Flavour::random;
  DType x_type = wide ? DType::float64 : DType::float32;
  DType weight_type = x_type;
  Level x_level = Level::one;
  Level weight_level = Level::one;
  bool tilted = false;  ///< Each feature has its own scale, which its weights undo.
  bool ties_high = false;
  bool has_bias = true;
  bool has_threshold = false;
  bool has_dead_class = false;
};

std::string describe(const Recipe& recipe);

/// A matrix of integers, and the power of two that multiplies each column.
struct Scaled {
  Index rows = 0;
  Index columns = 0;
  std::vector<std::int64_t> integers;
  std::vector<int> exponents;

  std::int64_t& at(Index row, Index column) { return integers[row * columns + column]; }
  [[nodiscard]] std::int64_t at(Index row, Index column) const {
    return integers[row * columns + column];
  }
};

class Problem : public Recipe {
 public:
  Problem(const Recipe& recipe, Random& random);

  Scaled x;
  Scaled weights;
  std::vector<double> bias;
  std::vector<double> threshold;

  [[nodiscard]] bool is_dead(Index c) const { return c == dead_class_; }

  /// In units of `unit()`. A dead class has a score below all others.
  [[nodiscard]] Exact score(Index row, Index c) const { return scores_[row * classes + c]; }
  [[nodiscard]] Exact excess(Index row, Index c) const { return score(row, c) - threshold_[c]; }
  [[nodiscard]] Real unit() const { return unit_; }

  /// The sum of the sizes of a score's terms, of which rounding errors are a share.
  [[nodiscard]] Real size(Index row, Index c) const { return sizes_[row * classes + c] * unit_; }

  /// The best k classes in order, by the tie rule.
  [[nodiscard]] std::vector<Index> best(Index row, Index k) const;

  /// ||w_c - w_other||, or ||w_c|| if `other` is negative.
  [[nodiscard]] Real separation(Index c, Index other) const;

 private:
  void draw_weights(int bits, Random& random);
  void draw_rows(int bits, Random& random);
  void draw_offsets(int bits, int exponent, Random& random);
  void steer_to_boundary(Index row, int bits, Random& random);
  void compute_scores(Index row);

  std::vector<Exact> bias_;
  std::vector<Exact> threshold_;
  std::vector<Exact> scores_;
  std::vector<double> sizes_;
  std::vector<double> tilts_;  ///< Of the weights.
  Real weight_unit_ = 1;
  Real unit_ = 1;
  Index dead_class_ = -1;
  mutable std::vector<std::vector<double>> separations_;
};

}  // namespace test
