// Where the sums of a product go.
#pragma once

#include "simd/lanes.hpp"

namespace linclass {
namespace {

/// Writes sum + addend. The addend is the bias for the first run of features, and what was written
/// before for later ones. Lines have room for whole vectors.
template <class T>
struct Sink {
  Block<T> out;
  Block<const T> addend;
  bool one_addend_a_line;

  static Sink adding_constant(Block<T> out, const T* value) { return {out, {value, 0}, true}; }

  static Sink adding_bias(Block<T> out, const T* bias, bool one_for_each_line) {
    return {out, {bias, one_for_each_line ? 1 : 0}, one_for_each_line};
  }

  [[nodiscard]] Sink after(Index features_done) const {
    return features_done == 0 ? *this : Sink{out, out, false};
  }

  [[nodiscard]] Sink from(Index line, Index lane) const {
    return {out.from(line, lane), addend.from(line, one_addend_a_line ? 0 : lane),
            one_addend_a_line};
  }

  [[nodiscard]] LINCLASS_INLINE Vec<T> addend_at(Index line, Index lane) const {
    return one_addend_a_line ? splat(*addend[line]) : load(addend[line] + lane);
  }

  LINCLASS_INLINE void put(Index line, Index lane, Vec<T> sum) const {
    store(out[line] + lane, sum + addend_at(line, lane));
  }

  template <int kLines, int kVectors>
  LINCLASS_INLINE void fetch(Index line, Index lane) const {
    const T* start = out[line] + lane;
    LINCLASS_UNROLL
    for (int i = 0; i < kLines; ++i, start = stepped(start, out.stride)) {
      LINCLASS_UNROLL
      for (Index at = 0; at < Index{kVectors} * kVectorBytes; at += kCacheLine) prefetch(start, at);
    }
  }

  /// Touches no other lanes.
  LINCLASS_INLINE void put_only(Index line, Span lanes, Vec<T> sum) const {
    if (lanes.count == kLanes<T>) return put(line, lanes.first, sum);
    sum += one_addend_a_line ? splat(*addend[line])
                             : load_first(addend[line] + lanes.first, lanes.count);
    store_first(out[line] + lanes.first, sum, lanes.count);
  }

  template <std::size_t kLines, std::size_t kVectors>
  LINCLASS_INLINE void operator()(Index line, Index lane,
                                  const Vec<T> (&sums)[kLines][kVectors]) const {
    const auto put_all = [&](bool broadcast) LINCLASS_INLINE_LAMBDA {
      Sink sink = Sink{out, addend, broadcast}.from(line, lane);
      LINCLASS_UNROLL
      for (const auto& line_sums : sums) {
        LINCLASS_UNROLL
        for (Index v = 0; v < Index{kVectors}; ++v) sink.put(0, v * kLanes<T>, line_sums[v]);
        sink.out.data = stepped(sink.out.data, out.stride);
        sink.addend.data = stepped(sink.addend.data, addend.stride);
      }
    };
    if (one_addend_a_line) return put_all(true);
    put_all(false);
  }
};

}  // namespace
}  // namespace linclass
