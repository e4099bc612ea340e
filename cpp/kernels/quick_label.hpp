// The label of one row of a small model, with no plan, tile or workspace: for so little work, those
// would be most of the time.
#pragma once

#include "kernels/tile.hpp"

namespace linclass {
namespace {

/// As `fold` of kWidth vectors, of which only kCount exist. The other lanes repeat theirs.
template <int kCount, int kWidth, class V>
LINCLASS_INLINE V fold_first(const V* vectors) {
  if constexpr (kCount == kWidth) {
    return fold<kWidth>(vectors, Add{});
  } else {
    constexpr int kHalf = kWidth / 2;
    V halves[2];
    halves[0] = halves[1] = fold_first<std::min(kCount, kHalf), kHalf>(vectors);
    if constexpr (kCount > kHalf) halves[1] = fold_first<kCount - kHalf, kHalf>(vectors + kHalf);
    return fold<2, kHalf>(halves, Add{});
  }
}

/// The products of x with kCount rows, side by side. also(values, fetch) sees each vector of x.
template <int kCount, class T, class Also>
LINCLASS_INLINE Vec<T> dot_with_rows(const T* x, Block<const T> rows, Index features, Also also) {
  Vec<T> sums[kCount] = {};
  for_each_vector<T>(features, [&](Index /*at*/, auto fetch) LINCLASS_INLINE_LAMBDA {
    const Vec<T> values = held(fetch(x));
    also(values, fetch);
    const T* row = rows.data;
    LINCLASS_UNROLL
    for (int i = 0; i < kCount; ++i) {
      sums[i] = multiply_add(values, fetch(row), sums[i]);
      row = stepped(row, rows.stride);
    }
  });
  return fold_first<kCount, kLanes<T>>(sums);
}

/// The model has kLast classes after its whole vectors of them. Gives -1 if in doubt.
template <int kLast, class T>
Index label_in_registers(const Packed<T>& model, const T* x) {
  using V = Vec<T>;
  const Operand<T>& operand = model.operand;
  const Index features = operand.features;
  const Index last = operand.classes - kLast;
  V sizes{};
  const auto add_size = [&](V values, auto fetch) LINCLASS_INLINE_LAMBDA {
    sizes = multiply_add(absolute(values), fetch(operand.feature_scale), sizes);
  };
  const V scores = dot_with_rows<kLast>(x, operand.rows.from(last), features, add_size) +
                   load(model.decision_bias + last);
  const V size = across(sizes, Add{}) + operand.size_floor;
  if (!(size[0] < operand.size_limit)) return -1;
  const V error = size * model.quick_error_factor;

  const V scale = load(operand.class_scale + last);
  if constexpr (kLast == 1) {
    if (model.kind == Kind::binary) {
      return std::abs(scores[0]) > error[0] * scale[0] ? Index{scores[0] > 0} : -1;
    }
  }
  // The label is proven if only one upper bound reaches the best lower bound.
  constexpr unsigned kUsed = (1U << kLast) - 1;
  const V lower = multiply_add(-error, scale, scores);
  V floor = lane_numbers<T>() < kLast ? lower : splat(-kInfinity<T>);
  T uppers[kMostQuickClasses];
  for (Index at = 0; at < last; at += kLanes<T>) {
    const V earlier = dot_with_rows<kLanes<T>>(x, operand.rows.from(at), features, [](V, auto) {}) +
                      load(model.decision_bias + at);
    floor = larger(multiply_add(-error, load(operand.class_scale + at), earlier), floor);
    store(uppers + at, multiply_add(error, load(operand.class_scale + at), earlier));
  }
  floor = across(floor, Larger{});
  std::uint64_t reach = std::uint64_t{not_less(multiply_add(error, scale, scores), floor) & kUsed}
                        << last;
  for (Index at = 0; at < last; at += kLanes<T>) {
    reach |= std::uint64_t{not_less(load(uppers + at), floor)} << at;
  }
  return (reach & (reach - 1)) == 0 ? __builtin_ctzll(reach) : -1;
}

template <class T>
void choose_quick_label(Packed<T>& model) {
  const Index classes = model.operand.classes;
  const Index features = model.operand.features;
  if (model.kind == Kind::multilabel || classes > kMostQuickClasses ||
      features > kMostQuickFeatures || classes * features > kMostQuickWeights) {
    return;
  }
  // One addition for each vector, then a tree over at most 16 lanes.
  model.quick_error_factor = error_factor<T>(divide_up(features, kLanes<T>) + 5);
  with_constant<kLanes<T>>((classes - 1) % kLanes<T> + 1, [&](auto last) LINCLASS_INLINE_LAMBDA {
    model.quick_label = label_in_registers<last(), T>;
  });
}

}  // namespace
}  // namespace linclass
