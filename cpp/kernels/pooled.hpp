// One class on short rows, in a single pass: a size for each row, and a tile to check afterwards,
// would be most of the work. Neighbouring rows share one size, which is at least each of theirs.
// Where that leaves no sign in doubt their own would leave none either, and the sums have the bits
// of the general product, so no result depends on the rows beside it.
#pragma once

#include "kernels/multiply.hpp"

namespace linclass {
namespace {

/// At least the larger size of each lane, and not finite if either is not. As integers, sizes are
/// in order. Those of 32 bits have a maximum in one instruction, and serve as halves of a double.
struct Covering {
  template <class V>
  LINCLASS_INLINE V operator()(V known, V values) const {
    using Parts = Vec<std::uint32_t>;
    // Left to itself, GCC makes a tree of these and spills the sums.
    return V(held(Larger{}(Parts(absolute(values)), Parts(known))));
  }
};

/// What becomes of a score before it is stored.
enum class Pooled : std::uint8_t { score, distance, depth };

/// Stores sums, and judges them afterwards.
template <class T>
struct PooledSink {
  T* out;
  T* sizes;  ///< May be null.
  const T* bias;
  bool bias_follows_rows;
  T size_floor;
  T size_limit;
  T factor;  ///< From a size to what a score has to exceed.
  T norm;
  Pooled result;

  /// Lowers `least` to the size of each score.
  template <std::size_t kVectors>
  LINCLASS_INLINE void put(Index row, Vec<T> (&sums)[kVectors], Vec<T>& least) const {
    const auto for_each = [&](auto visit) LINCLASS_INLINE_LAMBDA {
      LINCLASS_UNROLL
      for (Index v = 0; v < Index{kVectors}; ++v) visit(sums[v], row + v * kLanes<T>);
    };
    if (bias_follows_rows) {
      for_each([&](Vec<T>& sum, Index at) LINCLASS_INLINE_LAMBDA { sum += load(bias + at); });
    } else {
      for_each([&](Vec<T>& sum, Index /*at*/) LINCLASS_INLINE_LAMBDA { sum += *bias; });
    }
    for_each([&](Vec<T> score, Index /*at*/)
                 LINCLASS_INLINE_LAMBDA { least = smaller(absolute(score), least); });
    if (result != Pooled::score) {
      const IntFor<T> kept = result == Pooled::depth ? std::numeric_limits<IntFor<T>>::max() : -1;
      for_each([&](Vec<T>& score, Index /*at*/)
                   LINCLASS_INLINE_LAMBDA { score = Vec<T>(Ints<T>(score / norm) & kept); });
    }
    for_each([&](Vec<T> value, Index at) LINCLASS_INLINE_LAMBDA { store(out + at, value); });
  }

  /// `size` is the same in every lane.
  [[nodiscard]] LINCLASS_INLINE bool proves(Span rows, Vec<T> least_score, Vec<T> size) const {
    size += size_floor;
    if (sizes != nullptr) std::fill_n(sizes + rows.first, rows.count, size[0]);
    return (not_less(factor * size, least_score) | not_less(size, splat(size_limit))) == 0;
  }
};

/// Judging a pool takes as long as several groups of rows; in a large one, one row spoils many.
constexpr Index kPooledRows = 128;

/// Calls pool(rows, for_each_group) for each pool of rows until one is in doubt, and returns how
/// many rows came before it. The last group overlaps the one before it.
template <Index kGroup, class Pool>
LINCLASS_INLINE Index for_each_pool(Index rows, Pool pool) {
  static_assert(kPooledRows % kGroup == 0);
  if (rows < kGroup) return 0;
  for (Index first = 0; first < rows; first += kPooledRows) {
    const Index end = std::min(rows, first + kPooledRows);
    const auto for_each_group = [&](auto visit) LINCLASS_INLINE_LAMBDA {
      for (Index row = first; row < end; row += kGroup) visit(std::min(row, rows - kGroup));
    };
    if (!pool(Span{first, end - first}, for_each_group)) return first;
  }
  return rows;
}

/// As `fold` of kCount vectors, each of which is made just when it is needed.
template <int kCount, class Make>
LINCLASS_INLINE auto fold_as_made(Make& make) {
  if constexpr (kCount == 1) {
    return make();
  } else {
    const decltype(make()) halves[] = {fold_as_made<kCount / 2>(make),
                                       fold_as_made<kCount / 2>(make)};
    return fold<2, kCount / 2>(halves, Add{});
  }
}

/// For rows that end in their vector number kVectors.
template <int kVectors, class T>
LINCLASS_NOINLINE Index pooled_dots(const Operand<T>& operand, Block<const T> block, Index rows,
                                    const PooledSink<T>& shared, Prefetcher ahead) {
  const PooledSink<T> sink = shared;  // A copy can stay in registers.
  const Index last = operand.features - (kVectors - 1) * kLanes<T>;
  const auto fetch = [last](const T* line, Index v) LINCLASS_INLINE_LAMBDA {
    line += v * kLanes<T>;
    return held(v + 1 < kVectors ? load(line) : load_first(line, last));
  };
  Vec<T> weights[kVectors];
  LINCLASS_UNROLL
  for (int v = 0; v < kVectors; ++v) weights[v] = fetch(operand.rows.data, v);
  return for_each_pool<kLanes<T>>(rows, [&](Span pool, auto for_each_group) LINCLASS_INLINE_LAMBDA {
    Vec<T> largest[kVectors] = {};
    Vec<T> least = splat(kInfinity<T>);
    for_each_group([&](Index first) LINCLASS_INLINE_LAMBDA {
      const T* row = block[first];
      int loaded = 0;
      auto dot = [&]() LINCLASS_INLINE_LAMBDA {
        Vec<T> sum{};
        LINCLASS_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          if (loaded++ % (kCacheLine / kVectorBytes) == 0) ahead.step();
          const Vec<T> values = fetch(row, v);
          sum = v == 0 ? values * weights[v] : multiply_add(values, weights[v], sum);
          largest[v] = Covering{}(largest[v], values);
        }
        row = stepped(row, block.stride);
        return sum;
      };
      Vec<T> sums[] = {fold_as_made<kLanes<T>>(dot)};
      sink.put(first, sums, least);
    });
    Vec<T> size{};
    LINCLASS_UNROLL
    for (int v = 0; v < kVectors; ++v)
      size = multiply_add(largest[v], fetch(operand.feature_scale, v), size);
    return sink.proves(pool, least, across(size, Add{}));
  });
}

constexpr Index kColumnVectors = 4;

template <class T>
LINCLASS_NOINLINE Index pooled_chains(const Operand<T>& operand, Block<const T> columns, Index rows,
                                      const PooledSink<T>& shared, Index lead) {
  const PooledSink<T> sink = shared;
  const Index features = operand.features;
  const T* weights = operand.rows.data;
  const T* scales = operand.feature_scale;
  constexpr Index kGroup = kColumnVectors * kLanes<T>;
  return for_each_pool<kGroup>(rows, [&](Span pool, auto for_each_group) LINCLASS_INLINE_LAMBDA {
    Vec<T> largest_size{};
    Vec<T> least = splat(kInfinity<T>);
    for_each_group([&](Index first) LINCLASS_INLINE_LAMBDA {
      Vec<T> sums[kColumnVectors] = {};
      Vec<T> size{};
      const T* column = columns.data + first;
      for (Index d = 0; d < features; ++d, column += columns.stride) {
        Vec<T> largest{};
        LINCLASS_UNROLL
        for (Index v = 0; v < kColumnVectors; ++v) {
          if (v * kVectorBytes % kCacheLine == 0) prefetch(column + v * kLanes<T>, lead);
          const Vec<T> values = held(load(column + v * kLanes<T>));
          sums[v] = multiply_add(splat(weights[d]), values, sums[v]);
          largest = v == 0 ? absolute(values) : Covering{}(largest, values);
        }
        size = multiply_add(largest, splat(scales[d]), size);
      }
      largest_size = Covering{}(largest_size, size);
      sink.put(first, sums, least);
    });
    return sink.proves(pool, least, across(largest_size, Covering{}));
  });
}

template <class T>
LINCLASS_INLINE PooledSink<T> pooled_sink(const Product<T>& product, Pooled result, T norm) {
  constexpr T kSlack = 1.001F;  // A row's own size is rounded differently.
  const Operand<T>& operand = product.operand;
  const T scale = operand.class_scale[0];
  const T factor = kSlack * error_factor<T>(product.plan.chain) * scale;
  T limit = operand.size_limit / kSlack;
  if (result != Pooled::score) {
    // No quotient may overflow. None that passes can underflow: a norm is at most sqrt(D) scales.
    const bool in_range = std::abs(*product.bias) / norm < kSafeSize<T>;
    limit = in_range ? std::min(limit, kSafeSize<T> * (norm / scale)) : 0;
  }
  return {product.scores.data,
          product.sizes,
          product.bias,
          product.bias_follows_rows,
          operand.size_floor,
          limit,
          factor,
          norm,
          result};
}

/// The product for the first rows, as far as their signs are proved. Returns how many they are.
template <class T>
LINCLASS_NOINLINE Index multiply_pooled(const Product<T>& product, Span rows,
                                        Pooled result = Pooled::score, T norm = 1) {
  const Input& input = product.input;
  const Operand<T>& operand = product.operand;
  const PooledSink<T> sink = pooled_sink(product, result, norm);
  T* buffer = product.buffer;
  const Span features{0, operand.features};
  if (product.plan.method == Method::chain_rows) {
    Prefetcher ahead =
        following_rows(input, rows, 1 + rows.count * features.count * kSizeOf<T> / kCacheLine);
    const Block<const T> columns = is_column_major(input)
                                       ? columns_as_stored(input, rows, features, false, buffer)
                                       : load_columns(input, rows, features, buffer, ahead);
    return pooled_chains(operand, columns, rows.count, sink,
                         columns.data != buffer ? column_lead(input, features.count) : 0);
  }
  const Index vectors = divide_up(features.count, kLanes<T>);
  const Index steps = divide_up(rows.count * vectors * kVectorBytes, kCacheLine);
  const Prefetcher ahead = has_rows_of<T>(input) ? rows_ahead(input, rows, kPrefetchLead, steps)
                                                 : following_rows(input, rows, steps);
  const Block<const T> block = load_rows(input, rows, features, buffer);
  Index done = 0;
  with_constant<kMostPooledVectors>(vectors, [&](auto count) LINCLASS_INLINE_LAMBDA {
    done = pooled_dots<count()>(operand, block, rows.count, sink, ahead);
  });
  return done;
}

}  // namespace
}  // namespace linclass
