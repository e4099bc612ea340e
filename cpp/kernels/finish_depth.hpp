// The finishing step for depth: the distance from a row to its class's nearest boundary.
#pragma once

#include "kernels/finish_points.hpp"
#include "kernels/referee.hpp"
#include "kernels/store.hpp"

namespace linclass {
namespace {

/// Gives a function from a place in the strip to table[label][class] for the scores there. The
/// table is symmetric. `spare` has a vector for each class of a strip along the rows.
template <class T>
LINCLASS_INLINE auto look_up(const RowStrip<T>& /*strip*/, Block<T> table, Ints<T> label,
                             Vec<T>* /*spare*/) {
  return [line = table[label[0]]](Index at) LINCLASS_INLINE_LAMBDA { return load(line + at); };
}

template <class T>
LINCLASS_INLINE auto look_up(const LaneStrip<T>& strip, Block<T> table, Ints<T> label,
                             Vec<T>* spare) {
  if (strip.classes <= kLanes<T>) {
    for (Index c = 0; c < strip.classes; ++c) spare[c] = permute(load(table[c]), label);
  } else {
    for (Index first = 0; first < strip.classes; first += kLanes<T>) {
      LINCLASS_UNROLL
      for (int i = 0; i < kLanes<T>; ++i) spare[first + i] = load(table[label[i]] + first);
      transpose<Unzip, kLanes<T>>(spare + first);
    }
  }
  return [spare](Index at) LINCLASS_INLINE_LAMBDA { return spare[at]; };
}

template <class T>
struct Nearest {
  Vec<T> distance;
  Ints<T> rival;
};

/// The least gap * inverse separation. The label itself, and classes with its weights, have an
/// infinite inverse; they give NaN or infinity and are never chosen. Without a rival it is
/// infinite.
template <class Strip, class T, class Inverse>
LINCLASS_INLINE Nearest<T> find_nearest(const Strip& strip, const T* /*type*/, Vec<T> top,
                                        Inverse inverse) {
  Nearest<T> nearest{splat(kInfinity<T>), Ints<T>{}};
  strip.for_each([&](Vec<T> scores, Index at) LINCLASS_INLINE_LAMBDA {
    const Vec<T> distance = absolute(top - scores) * inverse(at);
    nearest.rival = distance < nearest.distance ? strip.class_numbers(at) : nearest.rival;
    nearest.distance = smaller(distance, nearest.distance);
  });
  const Vec<T> least = strip.finish(nearest.distance, Smaller{});
  const Ints<T> none = splat(std::numeric_limits<IntFor<T>>::max());
  return {least, strip.finish(nearest.distance == least ? nearest.rival : none, Smaller{})};
}

/// The depth of one row from float64 scores, or exact ones where those are too close to tell.
template <class T>
class DepthSearch {
 public:
  DepthSearch(const Job<T>& job, const Scratch<T>& scratch, Referee<T>& referee, Candidate best)
      : operand_(job.model.operand),
        separations_(*job.separations),
        scratch_(scratch),
        referee_(referee),
        best_(best) {}

  Wide depth{kInfinity<double>, 0};
  Index rival = kNoClass;

  void run(bool screened) {
    const RowStrip<T> strip = referee_.strip();
    Candidate* list = scratch_.candidates;
    Index count = 0;
    if (!referee_.terms.is_safe()) {
      for (Index c = 0; c < strip.classes; ++c)
        consider({-kInfinity<double>, kInfinity<double>, 0, c});
      return;
    }
    const Index likeliest = find_likeliest(strip);
    Candidate first[] = {{0, 0, 0, likeliest}, best_};
    referee_.terms.estimate(first, screened ? 1 : 2);
    best_ = first[1];
    consider(first[0]);

    const Vec<T> lower = splat(referee_.in_tile_units(best_.lower));
    const Vec<T> reach = splat(reach_);
    const Index label = best_.index;
    const bool tightens = measures_up_to(16) && !measures_up_to(kMostAlwaysMeasured);
    strip.for_each_passing(
        [&](Vec<T> scores, Index at) LINCLASS_INLINE_LAMBDA {
          const Vec<T> gap = lower - referee_.upper_bounds(scores, at);
          const unsigned within = not_less(reach, gap * load(inverse_ + at));
          return tightens && within != 0 ? not_less(reach, gap * tighten(at)) : within;
        },
        [&](Index c) LINCLASS_INLINE_LAMBDA {
          list[count].index = c;
          count += Index{c != likeliest} & Index{c != label};
        });
    if (!referee_.afford(count, 2)) return;
    referee_.terms.estimate(list, count);
    for (Index i = 0; i < count; ++i) consider(list[i]);
  }

 private:
  [[nodiscard]] bool has_table() const { return separations_.inverse.data != nullptr; }

  // With few features the triangle inequality is loose, and the separations themselves are cheap.
  // Up to this many, all are measured; with some more, those that the inequality lets through.
  static constexpr Index kMostAlwaysMeasured = 3;
  [[nodiscard]] bool measures_up_to(Index features) const {
    return !has_table() && operand_.features <= features && operand_.classes > 1;
  }

  /// The class that looks nearest. Also sets the lower bounds on the inverse separations.
  Index find_likeliest(const RowStrip<T>& strip) {
    const Vec<T> top = splat(strip.scores[best_.index]);
    T* line = has_table() ? separations_.inverse[best_.index] : scratch_.class_value;
    inverse_ = line;
    const bool measures_all = measures_up_to(kMostAlwaysMeasured);
    if (measures_all) {
      for (Index first = 0; first < strip.classes; first += operand_.panels.width) {
        const Index width = operand_.panels.starting_at(first).stride;
        for (Index lane = 0; lane < width; lane += kLanes<T>) measure_inverses(first, lane);
      }
      line[best_.index] = kInfinity<T>;
    }
    if (has_table() || measures_all) {
      const auto known = [&](Index at) LINCLASS_INLINE_LAMBDA { return load(line + at); };
      return find_nearest(strip, line, top, known).rival[0];
    }
    const T* radius = separations_.radius;
    const T own = radius[best_.index];
    const auto label = static_cast<IntFor<T>>(best_.index);
    const auto bound = [&](Index at) LINCLASS_INLINE_LAMBDA {
      const Vec<T> inverse =
          strip.class_numbers(at) == label ? splat(kInfinity<T>) : 1 / (own + load(radius + at));
      store(line + at, inverse);
      return inverse;
    };
    return find_nearest(strip, inverse_, top, bound).rival[0];
  }

  /// Stores and returns the inverse separations of one vector of the panel that starts at `first`.
  LINCLASS_INLINE Vec<T> measure_inverses(Index first, Index lane) {
    const T* own = operand_.rows[best_.index];
    const Block<const T> panel = operand_.panels.starting_at(first);
    Vec<T> squares = splat(kTiny<T> * kTiny<T>);  // More than underflow can lose.
    for (Index d = 0; d < operand_.features; ++d) {
      const Vec<T> difference = load(panel[d] + lane) - own[d];
      squares = multiply_add(difference, difference, squares);
    }
    const Vec<T> inverse = 1 / square_root(squares);
    store(scratch_.class_value + first + lane, inverse);
    return inverse;
  }

  LINCLASS_NOINLINE Vec<T> tighten(Index at) {
    const Index lane = at % operand_.panels.width;
    return measure_inverses(at - lane, lane);
  }

  void consider(const Candidate& other) {
    const Index c = other.index;
    Terms<T>& terms = referee_.terms;
    if (c == best_.index || terms.is_dead(c)) return;
    const double least_gap = best_.lower - other.upper;
    if (inverse_ != nullptr && least_gap * inverse_[c] > reach_) return;
    const Wide length = has_table() ? Wide{1 / double{separations_.inverse[best_.index][c]}, 0}
                                    : terms.separation_of(best_.index, c);
    if (length.significand == 0) return;
    const double greatest_gap = best_.upper - other.lower;
    const bool sharp = greatest_gap - least_gap < least_gap * 0x1p-24;
    const Wide gap = sharp ? Wide{best_.score - other.score, 0} : terms.difference(best_.index, c);
    const Wide distance = gap / length;
    if (rival == kNoClass || distance < depth || (c < rival && !(depth < distance))) {
      depth = distance;
      rival = c;
      // The slack covers the rounding of the inverses, and of the products with them.
      reach_ = depth.to<T>() * T(1.001) + std::numeric_limits<T>::min();
    }
  }

  const Operand<T>& operand_;
  const Separations<T>& separations_;
  const Scratch<T>& scratch_;
  Referee<T>& referee_;
  Candidate best_;
  const T* inverse_ = nullptr;
  T reach_ = kInfinity<T>;  ///< No class that is provably farther can be the nearest.
};

/// A gap counts as measured only if it is this many times its error bound.
constexpr int kDepthMargin = 8;

template <class T>
void finish_depth(const Job<T>& job, const Tile<T>& tile, const Scratch<T>& scratch,
                  Referee<T>& referee) {
  using V = Vec<T>;
  const Block<T> table = job.separations->inverse;
  const Block<IntFor<T>> chosen{scratch.chosen, padded<T>(tile.rows.count)};
  T* depths = scratch.row_value;
  // A model with a screen always takes the careful way, so that its depths do not depend on it.
  const bool from_tile = table.data != nullptr && !job.plan.screen;

  const auto search = [&](Index row, bool is_proved) {
    const Candidate* best = referee.open(row) ? referee.best(chosen[0][row], is_proved) : nullptr;
    if (best == nullptr) return;
    chosen[0][row] = static_cast<IntFor<T>>(best->index);
    DepthSearch<T> found(job, scratch, referee, *best);
    found.run(tile.screened);
    depths[row] = found.depth.template to<T>();
    chosen[1][row] = static_cast<IntFor<T>>(found.rival);
  };
  for_each_strip(tile, [&](const auto& strip) LINCLASS_INLINE_LAMBDA {
    const V error = strip.error(tile) * T(from_tile ? kDepthMargin : 1);
    const Leader<T> leader = find_leader(strip, tile.class_error, error);
    strip.set_of_row(chosen[0], leader.label);
    const auto search_rows = [&](unsigned lanes) LINCLASS_INLINE_LAMBDA {
      strip.for_rows_in(
          lanes, [&](Index row) LINCLASS_INLINE_LAMBDA { search(row, leader.doubtful == 0); });
    };
    if (!from_tile) return search_rows(kAllLanes<T>);

    V top = splat(-kInfinity<T>);
    if constexpr (std::decay_t<decltype(strip)>::kOneRow) {
      top = splat(strip.scores[leader.label[0]]);
    } else {
      strip.for_each([&](V scores, Index /*at*/)
                         LINCLASS_INLINE_LAMBDA { top = larger(scores, top); });
    }
    V spare[kMostClassesAlongRows];
    const Nearest<T> nearest =
        find_nearest(strip, depths, top, look_up(strip, table, leader.label, spare));
    strip.set_of_row(depths, nearest.distance);
    strip.set_of_row(chosen[1], nearest.rival);
    search_rows(leader.doubtful | not_less(nearest.distance, splat(kInfinity<T>)) |
                not_less(splat(std::numeric_limits<T>::min()), nearest.distance));
  });
  if (!referee.status.ok() || referee.gave_up) return;

  const Request& request = job.request;
  const Span rows = tile.rows;
  copy_line(depths, rows.count, static_cast<T*>(request.values) + rows.first);
  if (request.labels != nullptr) {
    store_labels(chosen[0], rows.count, request.table, tile.classes, request.labels, rows.first);
  }
  if (request.rivals != nullptr) std::copy_n(chosen[1], rows.count, request.rivals + rows.first);
  if (request.points != nullptr)
    store_points(job, rows, chosen[0], chosen[1], depths, scratch.lines);
}

}  // namespace
}  // namespace linclass
