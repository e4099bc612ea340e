#include "problem.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "../expect.hpp"

namespace test {
namespace {

/// The bits of a product. The rest of 127 hold a sum over the features, and a difference of sums.
constexpr int kProductBits = 108;
constexpr Exact kDeadScore = -(Exact{1} << 125);
constexpr int kMostTilt = 20;

/// The exponent that puts integers of that many bits at a level.
int exponent_for(const Format& format, int bits, Level level) {
  const int tops[] = {format.least, (format.least + format.bits / 2) / 2, 0, format.top / 2 + 1,
                      format.top};
  const int exponent = tops[static_cast<int>(level)] - bits;
  return format.is_integer() ? 0 : std::max(exponent, format.least);
}

Scaled zeros(Index rows, Index columns, int exponent) {
  return {rows, columns, std::vector<std::int64_t>(rows * columns),
          std::vector<int>(columns, exponent)};
}

}  // namespace

Format format_of(DType type) {
  // clang-format off
  switch (type) {
    case DType::float32: return {4, 24, -149, 128, true};
    case DType::float64: return {8, 53, -1074, 1024, true};
    case DType::float16: return {2, 11, -24, 16, true};
    case DType::bfloat16: return {2, 8, -133, 128, true};
    case DType::int8: return {1, 7, 0, 7, true};
    case DType::int16: return {2, 15, 0, 15, true};
    case DType::int32: return {4, 31, 0, 31, true};
    case DType::int64: return {8, 63, 0, 63, true};
    case DType::uint8: return {1, 8, 0, 8, false};
    case DType::uint16: return {2, 16, 0, 16, false};
    case DType::uint32: return {4, 32, 0, 32, false};
    case DType::uint64: return {8, 63, 0, 63, false};
    default: return {1, 1, 0, 1, false};
  }
  // clang-format on
}

std::string describe(const Recipe& r) {
  const auto number = [](auto value) { return static_cast<int>(value); };
  return text(r.rows, "x", r.features, "x", r.classes, r.wide ? "double" : "float", "kind",
              number(r.kind), "link", number(r.link), "flavour", number(r.flavour), "types",
              number(r.x_type), number(r.weight_type), "levels", number(r.x_level),
              number(r.weight_level), "tilted", r.tilted, "ties_high", r.ties_high, "bias",
              r.has_bias, "threshold", r.has_threshold, "dead", r.has_dead_class);
}

Problem::Problem(const Recipe& recipe, Random& random)
    : Recipe(recipe),
      scores_(rows * classes),
      sizes_(rows * classes),
      tilts_(features, 1),
      separations_(classes + 1) {
  const Format x_format = format_of(x_type);
  const Format weight_format = format_of(weight_type);
  const bool counts = flavour == Flavour::counts;
  const int x_bits = std::min(x_format.bits, counts ? 2 : 63);
  const int weight_bits = std::min(weight_format.bits, counts ? 2 : kProductBits - x_bits);
  const int x_exponent = exponent_for(x_format, x_bits, x_level);
  int weight_exponent = exponent_for(weight_format, weight_bits, weight_level);
  // Scores near 1 are the ones that test a link.
  if (x_format.is_integer() && weight_level == Level::one && weight_format.top >= 128) {
    weight_exponent -= x_bits;
  }
  x = zeros(rows, features, x_exponent);
  weights = zeros(classes, features, weight_exponent);
  weight_unit_ = std::ldexp(Real{1}, weight_exponent);
  unit_ = std::ldexp(weight_unit_, x_exponent);
  for (Index d = 0; d < features && tilted; ++d) {
    const int tilt = static_cast<int>(random.below(2 * kMostTilt + 1)) - kMostTilt;
    x.exponents[d] -= tilt;
    weights.exponents[d] += tilt;
    tilts_[d] = std::ldexp(1.0, tilt);
  }

  draw_weights(weight_bits, random);
  draw_rows(x_bits, random);
  draw_offsets(counts ? 2 : x_bits + weight_bits, x_exponent + weight_exponent, random);
  for (Index row = 0; row < rows; ++row) {
    compute_scores(row);
    if (flavour == Flavour::boundary) steer_to_boundary(row, x_bits, random);
  }
}

void Problem::draw_weights(int bits, Random& random) {
  const Index large = random.below(classes);
  for (Index c = 0; c < classes; ++c) {
    const bool repeats = flavour == Flavour::counts && c > 0 && random.one_in(4);
    const bool is_twin = flavour == Flavour::twins && c > 0 && !random.one_in(4);
    const bool is_small = flavour == Flavour::lopsided && c != large;
    const Index earlier = c > 0 ? random.below(c) : 0;
    for (Index d = 0; d < features; ++d) {
      std::int64_t weight = random.integer(is_small ? (bits + 2) / 3 : bits);
      if (repeats || is_twin) weight = weights.at(earlier, d);
      if (is_twin && random.one_in(3)) weight += weight > 0 ? -1 : 1;
      weights.at(c, d) = format_of(weight_type).is_signed ? weight : std::abs(weight);
    }
  }
}

void Problem::draw_rows(int bits, Random& random) {
  const bool is_signed = format_of(x_type).is_signed;
  for (Index row = 0; row < rows; ++row) {
    const Index one_kept_in = flavour == Flavour::counts ? 1 + random.below(2 * features) : 1;
    const bool is_small = flavour == Flavour::lopsided && random.one_in(2);
    for (Index d = 0; d < features; ++d) {
      if (one_kept_in > 1 && !random.one_in(one_kept_in)) continue;
      const std::int64_t value = random.integer(is_small ? (bits + 2) / 3 : bits);
      x.at(row, d) = is_signed ? value : std::abs(value);
    }
  }
}

/// Biases and thresholds are doubles for both float types. One that no double holds becomes zero.
void Problem::draw_offsets(int bits, int exponent, Random& random) {
  const auto draw = [&](bool wanted, std::vector<Exact>& exact, std::vector<double>& values) {
    const int kept = std::min(bits, random.one_in(2) ? 24 : 53);
    for (Index c = 0; c < classes; ++c) {
      Exact integer = wanted ? random.integer(kept) * (Exact{1} << (bits - kept)) : 0;
      if (flavour == Flavour::twins && c > 0) integer = exact[0];
      const Real value = std::ldexp(static_cast<Real>(integer), exponent);
      const bool held = std::abs(value) <= std::numeric_limits<double>::max() &&
                        static_cast<double>(value) == value;
      exact.push_back(held ? integer : 0);
      values.push_back(held ? static_cast<double>(value) : 0);
    }
  };
  draw(has_bias, bias_, bias);
  draw(has_threshold, threshold_, threshold);
  if (has_dead_class) {
    dead_class_ = random.below(classes);
    bias[dead_class_] = -std::numeric_limits<double>::infinity();
  }
}

/// Changes one feature after another so as to close the gap between the two best classes, or
/// between one score and its threshold.
void Problem::steer_to_boundary(Index row, int bits, Random& random) {
  const bool competing = kind == Kind::multiclass;
  if (competing && classes < 2) return;
  const std::vector<Index> pair = competing ? best(row, 2) : std::vector{random.below(classes)};
  if (is_dead(pair.back())) return;
  Exact gap = competing ? score(row, pair[0]) - score(row, pair[1]) : excess(row, pair[0]);
  const Exact most = (Exact{1} << bits) - 1;
  const Exact least = format_of(x_type).is_signed ? -most : 0;
  for (Index d = 0; d < features; ++d) {
    const Exact slope = Exact{weights.at(pair[0], d)} - (competing ? weights.at(pair[1], d) : 0);
    if (slope == 0) continue;
    const Exact moved = std::clamp(x.at(row, d) - gap / slope, least, most);
    gap += (moved - x.at(row, d)) * slope;
    x.at(row, d) = static_cast<std::int64_t>(moved);
  }
  compute_scores(row);
}

void Problem::compute_scores(Index row) {
  const auto size_of = [](Exact value) { return value < 0 ? -value : value; };
  const std::int64_t* values = &x.at(row, 0);
  for (Index c = 0; c < classes; ++c) {
    const std::int64_t* factors = &weights.at(c, 0);
    Exact sum = bias_[c];
    Exact size = size_of(sum) + size_of(threshold_[c]);
    for (Index d = 0; d < features; ++d) {
      const Exact term = Exact{values[d]} * factors[d];
      sum += term;
      size += size_of(term);
    }
    scores_[row * classes + c] = is_dead(c) ? kDeadScore : sum;
    sizes_[row * classes + c] = static_cast<double>(size);
  }
}

std::vector<Index> Problem::best(Index row, Index k) const {
  std::vector<Index> order(classes);
  std::iota(order.begin(), order.end(), 0);
  std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](Index a, Index b) {
    if (score(row, a) != score(row, b)) return score(row, a) > score(row, b);
    return ties_high ? a > b : a < b;
  });
  order.resize(k);
  return order;
}

Real Problem::separation(Index c, Index other) const {
  std::vector<double>& known = separations_[other + 1];
  for (auto next = static_cast<Index>(known.size()); next < classes; ++next) {
    double sum = 0;
    for (Index d = 0; d < features; ++d) {
      const std::int64_t step = weights.at(next, d) - (other < 0 ? 0 : weights.at(other, d));
      const double scaled = static_cast<double>(step) * tilts_[d];
      sum += scaled * scaled;
    }
    known.push_back(std::sqrt(sum));
  }
  return known[c] * weight_unit_;
}

}  // namespace test
