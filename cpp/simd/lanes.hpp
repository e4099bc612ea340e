// Operations across lanes, built from the primitives: reductions and transposition.
#pragma once

namespace linclass {
namespace {

struct Add {
  template <class V>
  LINCLASS_INLINE V operator()(V a, V b) const {
    return a + b;
  }
};

struct Larger {
  template <class V>
  LINCLASS_INLINE V operator()(V a, V b) const {
    if constexpr (std::is_integral_v<LaneOf<V>>) {
      return a > b ? a : b;
    } else {
      return larger(a, b);
    }
  }
};

struct Smaller {
  template <class V>
  LINCLASS_INLINE V operator()(V a, V b) const {
    if constexpr (std::is_integral_v<LaneOf<V>>) {
      return a < b ? a : b;
    } else {
      return smaller(a, b);
    }
  }
};

template <int kValue>
using Constant = std::integral_constant<int, kValue>;

/// Calls `body` with a count from 1 to kMost as a compile-time constant.
template <int kMost, class Body>
LINCLASS_INLINE void with_constant(Index count, Body body) {
  if constexpr (kMost > 1) {
    if (count < kMost) return with_constant<kMost - 1>(count, body);
  }
  body(Constant<kMost>{});
}

/// Up to a whole vector, then zeros.
template <class T>
LINCLASS_INLINE Vec<T> load_up_to(const T* from, Index count) {
  return count >= kLanes<T> ? load(from) : load_first(from, count);
}

template <class T>
LINCLASS_INLINE void store_up_to(T* to, Vec<T> v, Index count) {
  if (count >= kLanes<T>) {
    store(to, v);
  } else {
    store_first(to, v, count);
  }
}

/// Calls body(position, fetch) for each vector of a line, where fetch(pointer) loads that vector
/// of any line. Only the last one is partial.
template <class T, class Body>
LINCLASS_INLINE void for_each_vector(Index length, Body body) {
  Index at = 0;
  for (; at + kLanes<T> <= length; at += kLanes<T>) {
    body(at, [at](const T* line) LINCLASS_INLINE_LAMBDA { return load(line + at); });
  }
  if (at < length) {
    body(at, [at, length](const T* line)
                 LINCLASS_INLINE_LAMBDA { return load_first(line + at, length - at); });
  }
}

/// The same for a body that keeps two chains of results, and is told which one to extend.
template <class T, class Body>
LINCLASS_INLINE void for_each_vector_in_turn(Index length, Body body) {
  Index at = 0;
  for (; at + 2 * kLanes<T> <= length; at += 2 * kLanes<T>) {
    body(Constant<0>{}, at, [at](const T* line) LINCLASS_INLINE_LAMBDA { return load(line + at); });
    body(Constant<1>{}, at + kLanes<T>,
         [at](const T* line) LINCLASS_INLINE_LAMBDA { return load(line + at + kLanes<T>); });
  }
  for_each_vector<T>(length - at, [&](Index rest, auto fetch) LINCLASS_INLINE_LAMBDA {
    body(Constant<0>{}, at + rest,
         [&](const T* line) LINCLASS_INLINE_LAMBDA { return fetch(line + at); });
  });
}

template <class T>
constexpr unsigned kAllLanes = (1U << kLanes<T>)-1;

LINCLASS_INLINE int lowest_lane(unsigned bits) { return __builtin_ctz(bits); }

template <int kDistance>
struct Exchange {
  static constexpr int source(int lane) { return lane ^ kDistance; }
};

/// Combines all lanes, and gives the result in each.
template <int kDistance = 1, class V, class Combine>
LINCLASS_INLINE V across(V v, Combine combine) {
  if constexpr (kDistance == kLanes<LaneOf<V>>) {
    return v;
  } else {
    return across<2 * kDistance>(combine(v, shuffle<Exchange<kDistance>>(v, v)), combine);
  }
}

/// The even or odd items of a, then those of b. Items are lanes within each 128-bit part in the
/// first stages, and whole parts later: every target has one instruction for both.
template <class E, int kStage, int kOdd>
struct Unzip {
  static constexpr int source(int lane) {
    constexpr int kPart = 16 / sizeof(E);
    constexpr int kItem = kStage < kPart ? 1 : kPart;
    constexpr int kGroup = kStage < kPart ? kPart : kLanes<E>;
    const int picked = (lane % kGroup / kItem * 2 + kOdd) * kItem + lane % kItem;
    return picked / kGroup * kLanes<E> + lane / kGroup * kGroup + picked % kGroup;
  }
};

/// Reduces kCount vectors side by side; each already holds kMerged of the original ones. Once as
/// many as there are lanes have been merged, lane i is the reduction of the i-th. Every lane goes
/// through the same tree.
template <int kCount, int kMerged = 1, class V, class Combine>
LINCLASS_INLINE V fold(const V* vectors, Combine combine) {
  if constexpr (kCount == 1) {
    return vectors[0];
  } else {
    constexpr int kStage = kMerged * kCount / 2;
    const V a = fold<kCount / 2, kMerged>(vectors, combine);
    const V b = fold<kCount / 2, kMerged>(vectors + kCount / 2, combine);
    return combine(shuffle<Unzip<LaneOf<V>, kStage, 0>>(a, b),
                   shuffle<Unzip<LaneOf<V>, kStage, 1>>(a, b));
  }
}

/// The same for the first `count` of as many vectors as there are lanes. It fills up the rest.
template <class V, class Combine>
LINCLASS_INLINE V fold_some(V* vectors, Index count, Combine combine) {
  constexpr int kCount = kLanes<LaneOf<V>>;
  // For one, a whole fold would take longer than making the vector did.
  if (count == 1) return across(vectors[0], combine);
  for (Index i = count; i < kCount; ++i) vectors[i] = vectors[0];
  return fold<kCount>(vectors, combine);
}

/// The even or odd lanes of a, then those of b.
template <class E, int kStage, int kOdd>
struct Deal {
  static constexpr int source(int lane) { return 2 * lane + kOdd; }
};

/// With Unzip, transposes a square of vectors in place. With Deal, turns kCount vectors of records
/// into one vector for each of their kCount fields. The compiler drops the work for unused results.
template <template <class, int, int> class Split, int kCount, int kStage = 1, class V>
LINCLASS_INLINE void transpose(V* square) {
  using E = LaneOf<V>;
  if constexpr (kStage < kCount) {
    LINCLASS_UNROLL
    for (int i = 0; i < kCount; ++i) {
      if ((i & kStage) != 0) continue;
      const V a = square[i];
      const V b = square[i + kStage];
      square[i] = shuffle<Split<E, kStage, 0>>(a, b);
      square[i + kStage] = shuffle<Split<E, kStage, 1>>(a, b);
    }
    transpose<Split, kCount, 2 * kStage>(square);
  }
}

}  // namespace
}  // namespace linclass
