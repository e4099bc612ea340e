// Step two of a call: the scores of a tile of dense rows, and the size of each row.
#pragma once

#include "kernels/dot_streams.hpp"
#include "kernels/load.hpp"
#include "kernels/one_row.hpp"
#include "kernels/register_tile.hpp"

namespace linclass {
namespace {

template <class T>
struct Product {
  const Plan& plan;
  const Input& input;
  const Operand<T>& operand;
  const T* bias;
  Block<T> scores;
  T* sizes;
  T* buffer;
  Block<const T>* whole_rows = nullptr;  ///< If given, is set where they were loaded in one block.
  Block<T> direct{};  ///< If given, panels without padding put their scores here instead.
  bool bias_follows_rows = false;  ///< It has an entry for each row of the tile, not each class.

  /// For the later rows of a tile whose lanes run along them.
  [[nodiscard]] Product after(Index rows) const {
    Product rest = *this;
    rest.scores.data += rows;
    rest.sizes += rows;
    if (bias_follows_rows) rest.bias += rows;
    return rest;
  }

  [[nodiscard]] Index direct_classes() const {
    const Panels<T>& panels = operand.panels;
    if (direct.data == nullptr) return 0;
    if (operand.classes == panels.stored_classes) return operand.classes;
    return operand.classes / panels.width * panels.width;
  }

  [[nodiscard]] LINCLASS_INLINE Sink<T> sink(bool classes_are_lines) const {
    return Sink<T>::adding_bias(scores, bias, classes_are_lines != bias_follows_rows);
  }
};

template <class T>
LINCLASS_INLINE DotProduct<T> sized_rows(const Product<T>& product, Block<const T> block, Span rows,
                                         Span features) {
  const auto sizes = Sink<T>::adding_constant({product.sizes, 0}, &product.operand.size_floor);
  const Operand<T>& operand = product.operand;
  return {block,
          rows.count,
          features.count,
          operand.feature_scale + features.first,
          sizes.after(features.first),
          operand.classes == 1 ? operand.class_scale : nullptr};
}

/// Calls multiply(block, features) for each block of features, loaded along the rows.
template <class T, class Multiply>
LINCLASS_INLINE void for_each_row_block(const Product<T>& product, Span rows, Multiply multiply) {
  const Index total = product.input.features;
  for (Index first = 0; first < total; first += product.plan.block_features) {
    const Span features = piece(first, product.plan.block_features, total);
    const Block<const T> block = load_rows(product.input, rows, features, product.buffer);
    if (features.count == total && product.whole_rows != nullptr) *product.whole_rows = block;
    multiply(block, features);
  }
}

template <class T>
LINCLASS_NOINLINE void multiply_dot_rows(const Product<T>& product, Span rows) {
  const Operand<T>& operand = product.operand;
  const auto sink = product.sink(true);
  const Index steps = divide_up(operand.features, kLanes<T>) * divide_up(rows.count, kDotLines<T>) *
                      dot_prefetches<T>(operand.classes + 1);
  const Input& input = product.input;
  // Rows that are read in place are read a few at a time, in the order in which they lie.
  const bool in_order = has_rows_of<T>(input) && operand.features == product.plan.block_features;
  const Index lead = std::max(
      kPrefetchLead, (operand.classes < kDotSums ? 2 : 4) * kDotLines<T> * input.row_stride);
  // With little arithmetic to hide, long rows that may be cached are read faster without help.
  const bool unaided = in_order && operand.classes < kDotSums && input.row_stride >= 3 * 1024 &&
                       input.rows < (Index{operand.classes <= 2 ? 16 : 6} << 20) / input.row_stride;
  Prefetcher ahead = unaided    ? Prefetcher{}
                     : in_order ? rows_ahead(input, rows, lead, steps)
                                : following_rows(input, rows, steps);
  for_each_row_block(product, rows,
                     [&](Block<const T> block, Span features) LINCLASS_INLINE_LAMBDA {
                       dot_products(sized_rows(product, block, rows, features),
                                    operand.rows.from(0, features.first), operand.classes,
                                    sink.after(features.first), ahead);
                     });
}

template <class T>
LINCLASS_NOINLINE void multiply_dot_streams(const Product<T>& product, Span rows) {
  const Operand<T>& operand = product.operand;
  const Input& input = product.input;
  const auto sink = product.sink(true);
  with_loadable_type<T>(input.values.type, [&](auto stored) LINCLASS_INLINE_LAMBDA {
    const auto block = block_of<decltype(stored)>(row_of(input, rows.first), input.row_stride);
    for (Index at = 0; at < operand.features; at += product.plan.block_features) {
      const Span features = piece(at, product.plan.block_features, operand.features);
      with_constant<kMostOnePassClasses>(operand.classes, [&](auto classes) LINCLASS_INLINE_LAMBDA {
        dot_streams<classes()>(sized_rows(product, {}, rows, features), block.from(0, at),
                               operand.rows.from(0, at), sink.after(at));
      });
    }
  });
}

template <class T>
LINCLASS_NOINLINE void multiply_dot_classes(const Product<T>& product, Span rows) {
  const Operand<T>& operand = product.operand;
  const auto sink = product.sink(false);
  Prefetcher idle;
  for_each_row_block(
      product, rows, [&](Block<const T> block, Span features) LINCLASS_INLINE_LAMBDA {
        if (rows.count == 1) {
          return dot_one_row(sized_rows(product, block, rows, features),
                             operand.rows.from(0, features.first), operand.classes,
                             sink.after(features.first));
        }
        const DotProduct<T> weights{operand.rows.from(0, features.first), operand.classes,
                                    features.count, nullptr, sink};
        dot_products(weights, block, rows.count, sink.after(features.first), idle);
        dot_products(sized_rows(product, block, rows, features), block, 0, sink, idle);
      });
}

/// Gives all rows one size: no feature's scale is above 1. False if that would make them unsafe.
template <class T>
LINCLASS_INLINE bool pool_sizes(const Product<T>& product, Block<const T> block, Index rows) {
  const Operand<T>& operand = product.operand;
  const bool gapless = block.stride == operand.features;
  Vec<T> sums[2] = {};
  for (Index row = 0; row < (gapless ? 1 : rows); ++row) {
    for_each_vector_in_turn<T>((gapless ? rows : 1) * operand.features,
                               [&](auto turn, Index /*at*/, auto fetch) LINCLASS_INLINE_LAMBDA {
                                 sums[turn] += absolute(fetch(block[row]));
                               });
  }
  const Vec<T> size = across(sums[0] + sums[1], Add{}) + operand.size_floor;
  for (Index row = 0; row < rows; row += kLanes<T>) store(product.sizes + row, size);
  return size[0] < operand.size_limit;
}

/// For some whole panels. The sizes go with the first.
template <class T>
LINCLASS_NOINLINE void multiply_panels(const Product<T>& product, Span rows, Span classes) {
  constexpr Index kRun = kChainBytes / kSizeOf<T>;
  const Operand<T>& operand = product.operand;
  const Panels<T>& panels = operand.panels;
  const auto sink = product.sink(false);
  const Index groups = divide_up(rows.count, kTileLines);
  const bool fetch_weights =
      panels.size() * kSizeOf<T> > kNearWeightBytes && rows.count >= kRowsThatHideFetching;
  Prefetcher ahead;
  if (rows.end() < product.input.rows) {
    const Index steps = groups * operand.features * divide_up(operand.classes, panels.width);
    ahead = following_rows(product.input, rows, steps);
  }
  const auto multiply_runs = [&](Block<const T> block, Span features, RightSide<T> right,
                                 Index width, const Sink<T>& to) LINCLASS_INLINE_LAMBDA {
    const Block<const T> panel = right.rows;
    for (Index at = features.first; at < features.end(); at += kRun) {
      const Index length = std::min(kRun, features.end() - at);
      if (fetch_weights) {
        const T* next = at + kRun < features.end()
                            ? panel[at + kRun]
                            : panel[panels.length] + features.first * panel.stride;
        ahead = Prefetcher(next, 0, length * panel.stride * kSizeOf<T>, groups * length);
      }
      right.rows = panel.from(at);
      outer_product(block.from(0, at - features.first), rows.count, right, width, length, ahead,
                    to.after(at));
    }
  };
  struct Part {
    Span classes;
    Sink<T> sink;
  };
  const Index split = std::clamp(product.direct_classes(), classes.first, classes.end());
  const Part parts[] = {{{classes.first, split - classes.first},
                         Sink<T>::adding_bias(product.direct, product.bias, false)},
                        {{split, classes.end() - split}, sink}};
  for_each_row_block(
      product, rows, [&](Block<const T> block, Span features) LINCLASS_INLINE_LAMBDA {
        Prefetcher idle;
        if (classes.first == 0 &&
            !(product.plan.pools_sizes && pool_sizes(product, block, rows.count)))
          dot_products(sized_rows(product, block, rows, features), block, 0, sink, idle);
        if (rows.count == 1 && operand.classes <= 3 * kLanes<T> && features.count > 2 * kRun)
          return chain_one_row(block.data, operand, features, sink.after(features.first));
        const bool together =
            !fetch_weights && (features.count <= kRun || takes_wide_tile<T>(rows.count));
        for (const Part& part : parts) {
          for_each_panel(panels, part.classes, together,
                         [&](Index first, RightSide<T> right, Index width) LINCLASS_INLINE_LAMBDA {
                           multiply_runs(block, features, right, width, part.sink.from(0, first));
                         });
        }
      });
}

template <class T>
LINCLASS_INLINE void multiply_chain_classes(const Product<T>& product, Span rows) {
  const Panels<T>& panels = product.operand.panels;
  // Two panels may make one wide tile.
  product.plan.crew.share(panels.stored_classes, 2 * panels.width, [&](int worker, Span classes) {
    Product<T> own = product;
    if (worker > 0) own.buffer += worker * tile_buffer_size<T>(product.plan);
    if (classes.first > 0) own.whole_rows = nullptr;
    multiply_panels(own, rows, classes);
  });
}

template <class T>
LINCLASS_NOINLINE void multiply_chain_rows(const Product<T>& product, Span rows) {
  constexpr Index kWidth = Index{kTileVectors} * kLanes<T>;
  constexpr Index kPart = 4 * kCacheLine / kSizeOf<T>;
  static_assert(kPart % kWidth == 0);
  const Operand<T>& operand = product.operand;
  const auto sink = product.sink(true);
  const auto sizes = Sink<T>::adding_constant({product.sizes, 0}, &operand.size_floor);
  const Index panel_steps = operand.features * (1 + operand.classes / kTileLines);
  const Index lead = column_lead(product.input, product.plan.block_features);
  static_assert(kMostOnePassClasses < kTileLines);
  const Index odd = operand.classes % kTileLines;  // These share a register tile with the sizes.
  const Index turn_steps = rows.count * operand.features * kSizeOf<T> / kCacheLine;
  Prefetcher ahead =
      following_rows(product.input, rows, divide_up(rows.count, kWidth) * panel_steps + turn_steps);
  for (Index at = 0; at < operand.features; at += product.plan.block_features) {
    const Span features = piece(at, product.plan.block_features, operand.features);
    const auto sized_pass = [&](auto right, Span part, bool in_place) LINCLASS_INLINE_LAMBDA {
      const WithSizes<T, Sink<T>> both{sink.after(at).from(0, part.first),
                                       sizes.after(at).from(0, part.first),
                                       operand.feature_scale + at, in_place ? lead : 0};
      sized_outer_product(operand.rows.from(0, at), odd, right, part.count, features.count, ahead,
                          both);
    };
    const bool listed = product.input.layout == Layout::columns;
    if (product.plan.reads_as_stored && !listed &&
        holds_whole_vectors<T>(product.input, rows, features)) {
      const Line column = advanced(column_of(product.input, at), rows.first);
      with_loadable_type<T>(column.type, [&](auto stored) LINCLASS_INLINE_LAMBDA {
        using Stored = decltype(stored);
        sized_pass(RightSide<T, Stored>{block_of<Stored>(column, product.input.values.stride)},
                   {0, rows.count}, true);
      });
      continue;
    }
    if (product.plan.reads_as_stored && listed && rows.count % kLanes<T> == 0) {
      const T* list[kColumnStreams];
      list_columns(product.input, rows, features, product.buffer, list);
      sized_pass(RightSide<T, T, true>{{}, 1, list}, {0, rows.count}, true);
      continue;
    }
    const Block<const T> block = load_columns(product.input, rows, features, product.buffer, ahead);
    const bool in_place = block.data != product.buffer;
    // Every pass over a part is made while it is in the first cache, and the next is on its way.
    const Index part = in_place && features.count > 4 && operand.classes > odd ? kPart : rows.count;
    for (Index first = 0; first < rows.count; first += part) {
      const Index width = std::min(part, rows.count - first);
      const RightSide<T> right{block.from(0, first)};
      sized_pass(right, {first, width}, in_place);
      if (operand.classes == odd) continue;
      outer_product(operand.rows.from(odd, at), operand.classes - odd, right, width, features.count,
                    ahead, sink.after(at).from(odd, first));
    }
  }
}

/// Columns are read in place in whole vectors. A ragged end goes by itself, unless most of them can
/// be read on into the next column.
template <class T>
LINCLASS_INLINE void multiply_along_rows(const Product<T>& product, Span rows) {
  const Index whole = rows.count & -kLanes<T>;
  const Input& input = product.input;
  if (whole == rows.count || whole < 4 * kLanes<T> || !is_column_major(input) ||
      (has_gapless_columns(input) && input.features > 4 * product.plan.block_features))
    return multiply_chain_rows(product, rows);
  multiply_chain_rows(product, {rows.first, whole});
  multiply_chain_rows(product.after(whole), {rows.first + whole, rows.count - whole});
}

template <class T>
LINCLASS_INLINE void multiply(const Product<T>& product, Span rows) {
  switch (product.plan.method) {
    case Method::dot_rows:
      if (product.plan.reads_as_stored) return multiply_dot_streams(product, rows);
      return multiply_dot_rows(product, rows);
    case Method::dot_classes:
      return multiply_dot_classes(product, rows);
    case Method::chain_rows:
      return multiply_along_rows(product, rows);
    default:
      return multiply_chain_classes(product, rows);
  }
}

}  // namespace
}  // namespace linclass
