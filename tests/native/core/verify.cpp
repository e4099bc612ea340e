#include "verify.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "../expect.hpp"

namespace test {
namespace {

constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

struct Interval {
  Real low;
  Real high;
};

Real log_logistic(Real z) { return std::min(z, Real{0}) - std::log1p(std::exp(-std::abs(z))); }
Real huber(Real z) { return (std::clamp<Real>(z, -1, 1) + 1) / 2; }

Real log_sum_exp(const std::vector<Interval>& terms, Real Interval::* end) {
  Real top = -kInfinity;
  for (const Interval& term : terms) top = std::max(top, term.*end);
  if (top == -kInfinity) return top;
  double sum = 0;
  for (const Interval& term : terms) sum += std::exp(static_cast<double>(term.*end - top));
  return top + std::log(sum);
}

/// Each check stops at its first failure, and returns whether there was none.
class RowVerifier {
 public:
  RowVerifier(const Problem& problem, const Input& input, const Answer& answer)
      : problem_(problem),
        answer_(answer),
        epsilon_(problem.wide ? 0x1p-52L : 0x1p-23L),
        least_(problem.wide ? 0x1p-1074L : 0x1p-149L),
        // An untidy sparse row has one term three times.
        roundings_(static_cast<Real>(problem.features + 4) *
                   (input.layout == linclass::Layout::csr ? 2 : 1)) {}

  bool check(Index row) {
    row_ = row;
    const bool competing = problem_.kind == Kind::multiclass;
    switch (answer_.op) {
      case Op::labels:
        return competing ? check_ranking() : check_decisions();
      case Op::scores:
        return check_scores();
      case Op::depth:
      case Op::distance:
        return competing ? check_ranking() && check_depth() : check_distances();
      case Op::probabilities:
      case Op::log_probabilities:
        return check_probabilities();
      default:
        return check_ranking() && check_top_values();
    }
  }

 private:
  [[nodiscard]] Real error(Index c) const {
    return roundings_ * (epsilon_ * problem_.size(row_, c) + least_);
  }

  [[nodiscard]] Interval around(Exact value, Index c) const {
    if (problem_.is_dead(c)) return {-kInfinity, -kInfinity};
    const Real centre = static_cast<Real>(value) * problem_.unit();
    const Real radius = error(c);
    return {centre - radius, centre + radius};
  }

  [[nodiscard]] Interval score(Index c) const { return around(problem_.score(row_, c), c); }

  /// Moves both ends outward by a share of their size, and then by a margin.
  static Interval widened(Interval range, Real share, Real margin) {
    return {range.low * (range.low > 0 ? 1 - share : 1 + share) - margin,
            range.high * (range.high > 0 ? 1 + share : 1 - share) + margin};
  }

  [[nodiscard]] Interval divided(Interval range, Real length) const {
    return widened({range.low / length, range.high / length}, roundings_ * epsilon_, least_);
  }

  [[nodiscard]] Real rounded(Real value) const {
    return problem_.wide ? static_cast<double>(value) : static_cast<float>(value);
  }

  /// The ends are rounded as a result would be, which allows for overflow.
  [[nodiscard]] bool check_value(Index at, Interval range) const {
    const Real value = answer_.value(at);
    return EXPECT(rounded(range.low) <= value && value <= rounded(range.high), "row", row_, "at",
                  at, ":", range.low, value, range.high);
  }

  [[nodiscard]] bool check_sign(Index at, Exact exact) const {
    const Real value = answer_.value(at);
    return EXPECT((value > 0) == (exact > 0) && (value < 0) == (exact < 0), "row", row_, "at", at,
                  ":", value, static_cast<Real>(exact) * problem_.unit());
  }

  template <class Check>
  static bool for_each(Index count, Check check) {
    for (Index i = 0; i < count; ++i) {
      if (!check(i)) return false;
    }
    return true;
  }

  [[nodiscard]] bool check_ranking() const {
    const std::vector<Index> best = problem_.best(row_, answer_.k);
    return for_each(answer_.k, [&](Index place) {
      const Index label = answer_.label(row_ * answer_.k + place);
      return EXPECT(label == best[place], "row", row_, "place", place, ":", label, best[place]);
    });
  }

  [[nodiscard]] bool check_decisions() const {
    return for_each(problem_.classes, [&](Index c) {
      const Exact excess = problem_.excess(row_, c);
      const Index expected = excess > 0 || (excess == 0 && problem_.ties_high) ? 1 : 0;
      const Index label = problem_.kind == Kind::binary
                              ? answer_.label(row_)
                              : answer_.labels.as<std::uint8_t>()[row_ * problem_.classes + c];
      return EXPECT(label == expected, "row", row_, "class", c);
    });
  }

  [[nodiscard]] bool check_scores() const {
    return for_each(problem_.classes, [&](Index c) {
      const Index at = row_ * problem_.classes + c;
      return check_value(at, score(c)) &&
             (problem_.kind == Kind::multiclass || check_sign(at, problem_.score(row_, c)));
    });
  }

  [[nodiscard]] bool check_distances() const {
    return for_each(problem_.classes, [&](Index c) {
      const Index at = row_ * problem_.classes + c;
      const Real norm = problem_.separation(c, -1);
      if (norm == 0) return check_value(at, {kInfinity, kInfinity});
      const Exact excess = problem_.excess(row_, c);
      const Interval range = divided(around(excess, c), norm);
      const bool mirrored = answer_.op == Op::depth && excess < 0;
      return check_value(at, mirrored ? Interval{-range.high, -range.low} : range) &&
             check_sign(at, mirrored ? -excess : excess);
    });
  }

  [[nodiscard]] bool check_depth() const {
    const Index label = answer_.label(row_);
    const Index rival = answer_.rivals.as<Index>()[row_];
    Interval nearest{kInfinity, kInfinity};
    Interval to_rival = nearest;
    bool has_rival = false;
    for (Index c = 0; c < problem_.classes; ++c) {
      const Real length = problem_.separation(c, label);
      if (problem_.is_dead(c) || length == 0) continue;
      const Exact exact = problem_.score(row_, label) - problem_.score(row_, c);
      const Interval gap = widened(around(exact, c), 0, error(label));
      const Interval range = exact == 0 ? Interval{0, 0} : divided(gap, length);
      nearest = {std::min(nearest.low, range.low), std::min(nearest.high, range.high)};
      if (c == rival) to_rival = range;
      has_rival = true;
    }
    return check_value(row_, {std::max(nearest.low, Real{0}), nearest.high}) &&
           check_value(row_, to_rival) && EXPECT(has_rival == (rival >= 0), "row", row_);
  }

  /// The logarithm of what the link gives for a score, before any normalising.
  [[nodiscard]] Interval log_share(Interval z) const {
    if (problem_.link == Link::softmax) return z;
    if (problem_.link != Link::modified_huber) return {log_logistic(z.low), log_logistic(z.high)};
    return {std::log(huber(z.low - epsilon_)), std::log(huber(z.high + epsilon_))};
  }

  [[nodiscard]] std::vector<Interval> log_probabilities() const {
    std::vector<Interval> logs;
    if (problem_.kind == Kind::binary) logs.push_back(log_share({-score(0).high, -score(0).low}));
    for (Index c = 0; c < problem_.classes; ++c) logs.push_back(log_share(score(c)));
    if (problem_.kind != Kind::multiclass) return logs;

    const Interval total{log_sum_exp(logs, &Interval::low), log_sum_exp(logs, &Interval::high)};
    const Real uniform = -std::log(Real(problem_.classes - (problem_.has_dead_class ? 1 : 0)));
    for (Index c = 0; c < problem_.classes; ++c) {
      if (problem_.is_dead(c)) continue;
      if (total.low == -kInfinity) {
        logs[c] = total.high == -kInfinity ? Interval{uniform, uniform} : Interval{-kInfinity, 0};
      } else {
        const bool may_overflow = rounded(logs[c].low) == -kInfinity && problem_.link == Link::ovr;
        logs[c] = {may_overflow ? -kInfinity : logs[c].low - total.high, logs[c].high - total.low};
      }
    }
    return logs;
  }

  [[nodiscard]] bool check_probability(Index at, Interval log) const {
    const bool normalised = problem_.kind == Kind::multiclass;
    const Real summing = normalised ? static_cast<Real>(problem_.classes + 8) * epsilon_ : 0;
    const Real smallest_normal = least_ / epsilon_;
    log = widened(log, 8 * epsilon_, summing + smallest_normal);
    if (answer_.op == Op::log_probabilities) {
      return check_value(at, {log.low, std::min(log.high, Real{0})});
    }
    const Interval range =
        widened({std::exp(log.low), std::exp(log.high)}, 8 * epsilon_, smallest_normal);
    return check_value(at, {std::max(range.low, Real{0}), std::min(range.high, Real{1})});
  }

  [[nodiscard]] bool check_probabilities() const {
    const std::vector<Interval> logs = log_probabilities();
    const auto columns = static_cast<Index>(logs.size());
    Real sum = 0;
    for (Index c = 0; c < columns; ++c) {
      if (!check_probability(row_ * columns + c, logs[c])) return false;
      sum += answer_.value(row_ * columns + c);
    }
    return answer_.op == Op::log_probabilities || problem_.kind == Kind::multilabel ||
           EXPECT(std::abs(sum - 1) <= static_cast<Real>(columns + 8) * epsilon_, "row", row_, sum);
  }

  [[nodiscard]] bool check_top_values() const {
    const bool linked = answer_.op == Op::top_k_probabilities;
    const std::vector<Interval> logs = linked ? log_probabilities() : std::vector<Interval>{};
    // A value may be lowered to the one before it, so that they never rise.
    Real lowest = kInfinity;
    return for_each(answer_.k, [&](Index place) {
      const Index at = row_ * answer_.k + place;
      const Interval own = linked ? logs[answer_.label(at)] : score(answer_.label(at));
      lowest = std::min(lowest, own.low);
      const Interval range{lowest, own.high};
      return (linked ? check_probability(at, range) : check_value(at, range)) &&
             EXPECT(place == 0 || answer_.value(at) <= answer_.value(at - 1), "row", row_);
    });
  }

  const Problem& problem_;
  const Answer& answer_;
  Real epsilon_;
  Real least_;
  Real roundings_;
  Index row_ = 0;
};

}  // namespace

void verify(const Problem& problem, const Input& input, const Answer& answer) {
  for (Index c = 0; c < problem.classes && answer.op == Op::distance; ++c) {
    if (problem.separation(c, -1) > 0) continue;
    EXPECT(answer.status.code == Code::no_hyperplane && answer.status.where == c);
    return;
  }
  if (!EXPECT(answer.status.ok(), static_cast<int>(answer.status.code), answer.status.where))
    return;
  RowVerifier verifier(problem, input, answer);
  Index row = 0;
  while (row < input.rows && verifier.check(row)) ++row;
}

}  // namespace test
