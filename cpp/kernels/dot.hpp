// Dot products with lanes along the features.
#pragma once

#include "kernels/sink.hpp"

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
};

template <int kOthers, bool kSizes, class T>
LINCLASS_NOINLINE void dot_pass(const DotProduct<T>& product, Block<const T> others,
                                const Sink<T>& sink, Prefetcher& prefetcher) {
  constexpr int kLines = kDotLines<T>;
  constexpr int kGroups = kLanes<T> / kLines;
  constexpr int kSums = kOthers + (kSizes ? 1 : 0);
  Prefetcher ahead = prefetcher;
  const Index last = product.many_count - 1;
  const T* scale = product.scale;
  for (Index first = 0; first <= last; first += kLanes<T>) {
    Vec<T> partial[kSums][kGroups];
    for (int group = 0; group < kGroups; ++group) {
      const Index first_line = first + group * kLines;
      if (first_line > last) {
        for (auto& groups : partial) groups[group] = Vec<T>{};
        continue;
      }
      const T* lines[kLines];
      LINCLASS_UNROLL
      for (int i = 0; i < kLines; ++i) lines[i] = product.many[std::min(first_line + i, last)];
      Vec<T> sums[kSums][kLines] = {};
      for_each_vector<T>(product.length, [&](Index /*at*/, auto fetch) LINCLASS_INLINE_LAMBDA {
        Vec<T> right[kSums];
        LINCLASS_UNROLL
        for (int k = 0; k < kSums; ++k) right[k] = fetch(k < kOthers ? others[k] : scale);
        LINCLASS_UNROLL
        for (int i = 0; i < kLines; ++i) {
          if (i * kVectorBytes % kCacheLine == 0) ahead.step();
          const Vec<T> left = fetch(lines[i]);
          LINCLASS_UNROLL
          for (int k = 0; k < kSums; ++k) {
            sums[k][i] = multiply_add(k < kOthers ? left : absolute(left), right[k], sums[k][i]);
          }
        }
      });
      LINCLASS_UNROLL
      for (int k = 0; k < kSums; ++k) partial[k][group] = fold<kLines>(sums[k], Add{});
    }
    LINCLASS_UNROLL
    for (int k = 0; k < kSums; ++k) {
      const Vec<T> total = fold<kGroups, kLines>(partial[k], Add{});
      if (k < kOthers) {
        sink.put(k, first, total);
      } else {
        product.sizes.put(0, first, total);
      }
    }
  }
  prefetcher = ahead;
}

constexpr Index dot_passes(Index sums) { return divide_up(sums, kDotSums); }

/// Line k of the sink gets the products of others[k] with each of the many. A product has the same
/// bits whichever side each factor is on.
template <class T>
LINCLASS_INLINE void dot_products(const DotProduct<T>& product, Block<const T> others, Index count,
                                  const Sink<T>& sink, Prefetcher& ahead) {
  Index sums = count + (product.scale != nullptr ? 1 : 0);
  for (Index first = 0, passes = dot_passes(sums); passes > 0; --passes) {
    const Index share = passes == 1 ? sums : divide_up(sums, passes);
    with_constant<kDotSums>(share, [&](auto width) {
      if (passes == 1 && product.scale != nullptr) {
        dot_pass<width() - 1, true>(product, others.from(first), sink.from(first, 0), ahead);
      } else {
        dot_pass<width(), false>(product, others.from(first), sink.from(first, 0), ahead);
      }
    });
    first += share;
    sums -= share;
  }
}

}  // namespace
}  // namespace linclass
