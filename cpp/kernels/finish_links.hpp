// Finishing steps that turn scores into probabilities.
#pragma once

#include "kernels/exp_log.hpp"
#include "kernels/finish_scores.hpp"

namespace linclass {
namespace {

/// The probabilities of "no" and "yes", or their logarithms. Each is accurate in its own tail.
template <class V>
struct Sides {
  V negative;
  V positive;
};

template <class V>
LINCLASS_INLINE Sides<V> logistic(V z, bool log) {
  const V tail = exp_nonpositive(-absolute(z));
  V likely;
  V unlikely;
  if (log) {
    likely = 0 - log_one_plus(tail);
    unlikely = likely - absolute(z);
  } else {
    likely = 1 / (1 + tail);
    unlikely = tail * likely;
  }
  return {z < 0 ? likely : unlikely, z < 0 ? unlikely : likely};
}

template <class V>
LINCLASS_INLINE Sides<V> modified_huber(V z, bool log) {
  const V one = splat(LaneOf<V>{1});
  const V clipped = larger(smaller(z, one), -one);
  const Sides<V> sides{(1 - clipped) / 2, (1 + clipped) / 2};
  if (!log) return sides;
  // The smaller side is exact; the larger one was rounded.
  const V least = smaller(sides.negative, sides.positive);
  const V likely = log_one_plus(-least);
  const V unlikely = logarithm(least);
  return {z < 0 ? likely : unlikely, z < 0 ? unlikely : likely};
}

template <class Strip>
LINCLASS_INLINE void softmax(const Strip& strip, const Strip& result, bool log) {
  using V = typename Strip::V;
  using T = LaneOf<V>;
  V top = splat(-kInfinity<T>);
  strip.for_each([&](V z, Index /*at*/) LINCLASS_INLINE_LAMBDA { top = larger(z, top); });
  top = strip.finish(top, Larger{});
  V sum{};
  if (log) {
    // Leaving the top class out of the sum keeps its logarithm accurate when it is near zero.
    V tops{};
    strip.for_each([&](V z, Index /*at*/) LINCLASS_INLINE_LAMBDA {
      sum += z < top ? exp_nonpositive(z - top) : V{};
      tops = z < top ? tops : tops + 1;
    });
    const V log_sum = log_one_plus(strip.finish(sum, Add{}) + (strip.finish(tops, Add{}) - 1));
    strip.for_each([&](V z, Index at)
                       LINCLASS_INLINE_LAMBDA { result.put(at, z - top - log_sum); });
    return;
  }
  strip.for_each([&](V z, Index at) LINCLASS_INLINE_LAMBDA {
    const V share = exp_nonpositive(z - top);
    sum += share;
    strip.put(at, share);
  });
  const V inverse = 1 / strip.finish(sum, Add{});
  strip.for_each([&](V share, Index at)
                     LINCLASS_INLINE_LAMBDA { result.put(at, share * inverse); });
}

/// Uniform over the classes that can win, if no class has any share.
template <class Strip, class T>
LINCLASS_INLINE void normalised_huber(const Strip& strip, const T* bias, bool log) {
  using V = Vec<T>;
  const V one = splat(T{1});
  V sum{};
  V live{};
  const auto is_live = [&](Index at) LINCLASS_INLINE_LAMBDA {
    const V exists = strip.class_numbers(at) < static_cast<IntFor<T>>(strip.classes) ? one : V{};
    return strip.of_class(bias, at) > -kInfinity<T> ? exists : V{};
  };
  strip.for_each([&](V z, Index at) LINCLASS_INLINE_LAMBDA {
    sum += modified_huber(z, false).positive;
    live += is_live(at);
  });
  sum = strip.finish(sum, Add{});
  const V total = sum > 0 ? sum : larger(strip.finish(live, Add{}), one);
  strip.for_each([&](V z, Index at) LINCLASS_INLINE_LAMBDA {
    const V share = (sum > 0 ? modified_huber(z, false).positive : is_live(at)) / total;
    strip.put(at, share);
  });
  if (!log) return;
  // A share near 1 was rounded, but the sum of the others says how far it is from 1.
  constexpr T kNearOne = 0.75;
  V others{};
  strip.for_each([&](V share, Index /*at*/) LINCLASS_INLINE_LAMBDA {
    others += share < kNearOne ? larger(share, V{}) : V{};
  });
  const V log_near_one = log_one_plus(-smaller(strip.finish(others, Add{}), one / 2));
  strip.for_each([&](V share, Index at) LINCLASS_INLINE_LAMBDA {
    strip.put(at, share < kNearOne ? logarithm(share) : log_near_one);
  });
}

/// Replaces the open row's scores by finite ones with the same probabilities.
template <class T>
LINCLASS_NOINLINE void mend_row_for_link(const Tile<T>& tile, Index row, Link link,
                                         Referee<T>& referee) {
  mend_row(tile, row, referee);
  const Index best = referee.best(0)->index;
  // Far below zero the logistic function is the exponential, so only differences matter there too.
  const bool all_underflow =
      link == Link::ovr && !std::isfinite(std::min(tile.score(row, best), T{0}));
  if (link != Link::softmax && !all_underflow) return;
  for (Index c = 0; c < tile.classes; ++c) {
    if (referee.terms.is_dead(c)) continue;
    const T gap = c == best ? 0 : referee.terms.difference(c, best).template to<T>();
    tile.score(row, c) = all_underflow ? gap - 64 : gap;
  }
}

/// Stores the probabilities of classes that do not compete.
template <class T>
LINCLASS_NOINLINE void store_sides(const Packed<T>& model, const Tile<T>& tile,
                                   const Request& request) {
  const bool log = request.op == Op::log_probabilities;
  using V = Vec<T>;
  const Link link = model.link;
  const bool both_sides = model.kind == Kind::binary;
  for_each_strip(tile, [&](const auto& strip) LINCLASS_INLINE_LAMBDA {
    strip.for_each([&](V z, Index at) LINCLASS_INLINE_LAMBDA {
      const Sides<V> sides = link == Link::logistic ? logistic(z, log) : modified_huber(z, log);
      strip.put(at, both_sides ? sides.negative : sides.positive);
      if (both_sides) strip.put(1, sides.positive);
    });
  });
  store_values(tile, both_sides ? 2 : tile.classes, request);
}

/// The probabilities of a multiclass model go to the values of `request`, or stay in the tile.
template <class T>
void link_classes(const Packed<T>& model, const Tile<T>& tile, const Request* request,
                  Referee<T>& referee) {
  using V = Vec<T>;
  const Link link = model.link;
  const bool log = request != nullptr && request->op == Op::log_probabilities;
  for_unsafe_rows(tile, referee, [&](Index row) { mend_row_for_link(tile, row, link, referee); });
  // One-vs-rest is the softmax of the logarithms of the logistic function, which cannot underflow.
  if (link == Link::ovr)
    transform(tile, [&](V z) LINCLASS_INLINE_LAMBDA { return logistic(z, true).positive; });
  if (link == Link::modified_huber) {
    for_each_strip(tile, [&](const auto& strip) LINCLASS_INLINE_LAMBDA {
      normalised_huber(strip, model.score_bias, log);
    });
    if (request != nullptr) store_values(tile, tile.classes, *request);
    return;
  }
  for_each_strip_into(tile, request,
                      [&](const auto& strip, const auto& result, bool /*moves*/)
                          LINCLASS_INLINE_LAMBDA { softmax(strip, result, log); });
}

}  // namespace
}  // namespace linclass
