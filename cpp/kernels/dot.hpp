// Dot products with lanes along the features.
#pragma once

#include "kernels/sink.hpp"
#include "simd/widen.hpp"

namespace linclass {
namespace {

constexpr int kDotSums = 3 * kRegisters / 16;  // for each of the lines in registers
template <class T>
constexpr int kDotLines = std::min(4, kLanes<T>);

template <class T>
struct DotProduct {
  Block<const T> many;  ///< Their results lie side by side in vectors.
  Index many_count;
  Index length;
  const T* scale;  ///< If not null, `sizes` gets the sum of |element| * scale for each of the many.
  Sink<T> sizes;
  /// For a single class: `scale` is then its |weights| over this, and need not be read.
  const T* only_class_scale = nullptr;
};

enum class Sizes : std::uint8_t { none, by_scale, by_weights };

/// The sums of each group of lines, until a whole vector of results is ready.
template <class T>
using PartialSums = Vec<T>[kLanes<T> / kDotLines<T>];

/// For each vector of features of a group. A lone pass asks for as many cache lines as it reads;
/// several share that, since asking twice for a line slows the others down.
template <bool kAlone, class T>
constexpr Index kPrefetches = divide_up(kDotLines<T> * kVectorBytes, (kAlone ? 1 : 2) * kCacheLine);

/// sums[k][i] gains the products of others[k] with lines[i], lane by lane. With sizes, they take
/// the place of the last of the others. before(i) is called for each vector of each line.
template <Sizes kSizes, class Stored, std::size_t kSums, std::size_t kLines, class T, class Before>
LINCLASS_INLINE void add_products(const Stored* const (&lines)[kLines], Block<const T> others,
                                  const T* scale, Index length, Vec<T> (&sums)[kSums][kLines],
                                  Before before) {
  constexpr int kOthers = int{kSums} - (kSizes != Sizes::none ? 1 : 0);
  for_each_vector<T>(length, [&]([[maybe_unused]] Index at, auto fetch) LINCLASS_INLINE_LAMBDA {
    const auto left_of = [&](int i) LINCLASS_INLINE_LAMBDA {
      before(i);
      if constexpr (std::is_same_v<Stored, T>) {
        return held(fetch(lines[i]));
      } else {
        return at + kLanes<T> <= length ? load_as<T>(lines[i] + at)
                                        : load_last_as<T>(lines[i] + length, length - at);
      }
    };
    const auto right_of = [&](int k) LINCLASS_INLINE_LAMBDA {
      return held(fetch(k < kOthers ? others[k] : scale));
    };
    const auto add = [&](int k, int i, Vec<T> left, Vec<T> right) LINCLASS_INLINE_LAMBDA {
      const bool as_is = k < kOthers || std::is_unsigned_v<Stored>;
      sums[k][i] = multiply_add(as_is ? left : absolute(left), right, sums[k][i]);
    };
    // One side stays in registers while the other passes. Where they are short, it is the smaller.
    if constexpr (kSums * (kLines + 1) + 2 > kRegisters && kLines < kSums) {
      Vec<T> left[kLines];
      LINCLASS_UNROLL
      for (int i = 0; i < int{kLines}; ++i) left[i] = left_of(i);
      LINCLASS_UNROLL
      for (int k = 0; k < int{kSums}; ++k) {
        const Vec<T> right = right_of(k);
        LINCLASS_UNROLL
        for (int i = 0; i < int{kLines}; ++i) add(k, i, left[i], right);
      }
    } else {
      Vec<T> right[kSums];
      LINCLASS_UNROLL
      for (int k = 0; k < int{kSums}; ++k)
        right[k] = k == 1 && kSizes == Sizes::by_weights ? absolute(right[0]) : right_of(k);
      LINCLASS_UNROLL
      for (int i = 0; i < int{kLines}; ++i) {
        const Vec<T> left = left_of(i);
        LINCLASS_UNROLL
        for (int k = 0; k < int{kSums}; ++k) add(k, i, left, right[k]);
      }
    }
  });
}

template <Sizes kSizes, class T>
LINCLASS_INLINE Vec<T> as_sizes(const DotProduct<T>& product, Vec<T> sums) {
  return kSizes == Sizes::by_weights ? sums / *product.only_class_scale : sums;
}

/// `which` starts at a whole group of the many.
template <int kOthers, Sizes kSizes, Index kFetches, class T>
LINCLASS_NOINLINE void dot_pass(const DotProduct<T>& product, Span which, Block<const T> others,
                                const Sink<T>& sink, PartialSums<T>* partial,
                                Prefetcher& prefetcher) {
  constexpr int kLines = kDotLines<T>;
  constexpr int kGroups = kLanes<T> / kLines;
  constexpr int kSums = kOthers + (kSizes != Sizes::none ? 1 : 0);
  Prefetcher ahead = prefetcher;
  const Index length = product.length;
  const Index stride = product.many.stride;
  const Index total = product.many_count;
  const T* scale = product.scale;
  const T* next = product.many[which.first];
  for (Index first = which.first; first < which.end(); first += kLines) {
    const T* lines[kLines];
    LINCLASS_UNROLL
    for (int i = 0; i < kLines; ++i) {
      lines[i] = next;
      next = stepped(next, first + i + 1 < total ? stride : 0);  // The last line fills its group.
    }
    Vec<T> sums[kSums][kLines] = {};
    add_products<kSizes>(lines, others, scale, length, sums, [&](int i) LINCLASS_INLINE_LAMBDA {
      if (i < kFetches) ahead.step();
    });
    const auto group = static_cast<std::uint64_t>(first) / kLines % kGroups;
    LINCLASS_UNROLL
    for (int k = 0; k < kSums; ++k) partial[k][group] = fold<kLines>(sums[k], Add{});
    if (group + 1 < kGroups && first + kLines < total) continue;

    const Index lane = first & -kLanes<T>;
    LINCLASS_UNROLL
    for (int k = 0; k < kSums; ++k) {
      Vec<T> groups[kGroups];
      LINCLASS_UNROLL
      for (unsigned g = 0; g < kGroups; ++g)
        groups[g] = partial[k][std::min<std::uint64_t>(g, group)];
      const Vec<T> results = fold<kGroups, kLines>(groups, Add{});
      if (k < kOthers) {
        sink.put(k, lane, results);
      } else {
        product.sizes.put(0, lane, as_sizes<kSizes>(product, results));
      }
    }
  }
  prefetcher = ahead;
}

constexpr Index dot_passes(Index sums) { return divide_up(sums, kDotSums); }

template <class T>
constexpr Index dot_prefetches(Index sums) {
  return sums <= kDotSums ? kPrefetches<true, T> : dot_passes(sums) * kPrefetches<false, T>;
}

/// Line k of the sink gets the products of others[k] with each of the many. A product has the same
/// bits whichever side each factor is on.
template <class T>
LINCLASS_INLINE void dot_products(const DotProduct<T>& product, Block<const T> others, Index count,
                                  const Sink<T>& sink, Prefetcher& ahead) {
  PartialSums<T> partial[kMostClassesAlongRows + 1];
  const bool sizes = product.scale != nullptr;
  const Index sums = count + (sizes ? 1 : 0);
  if (sizes && sums <= kDotSums) {
    const Span all{0, product.many_count};
    const auto pass = [&](auto width, auto kind) LINCLASS_INLINE_LAMBDA {
      constexpr int kOthers = width() - 1;
      if (ahead.is_idle())
        return dot_pass<kOthers, kind(), 0>(product, all, others, sink, partial, ahead);
      dot_pass<kOthers, kind(), kPrefetches<true, T>>(product, all, others, sink, partial, ahead);
    };
    if (count == 1 && product.only_class_scale != nullptr)
      return pass(Constant<2>{}, std::integral_constant<Sizes, Sizes::by_weights>{});
    return with_constant<kDotSums>(sums, [&](auto width) LINCLASS_INLINE_LAMBDA {
      pass(width, std::integral_constant<Sizes, Sizes::by_scale>{});
    });
  }
  const auto pass = [&](Span which, Index first, Index some, bool last) LINCLASS_INLINE_LAMBDA {
    with_constant<kDotSums>(some, [&](auto width) LINCLASS_INLINE_LAMBDA {
      constexpr Index kFetches = kPrefetches<false, T>;
      const Sink<T> part = sink.from(first, 0);
      if (last && sizes) {
        dot_pass<width() - 1, Sizes::by_scale, kFetches>(product, which, others.from(first), part,
                                                         partial + first, ahead);
      } else {
        dot_pass<width(), Sizes::none, kFetches>(product, which, others.from(first), part,
                                                 partial + first, ahead);
      }
    });
  };
  if (sums <= kDotSums) return pass({0, product.many_count}, 0, sums, true);

  // Every pass over some lines is made while they are in the first cache.
  const Index lines = product.length * kSizeOf<T> > 512 ? kDotLines<T> : kLanes<T>;
  const Index share = divide_up(sums, dot_passes(sums));
  for (Index line = 0; line < product.many_count; line += lines) {
    for (Index first = 0; first < sums; first += share) {
      pass(piece(line, lines, product.many_count), first, std::min(share, sums - first),
           first + share >= sums);
    }
  }
}

}  // namespace
}  // namespace linclass
