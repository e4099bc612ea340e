// The product of rows and weights in bytes, scaled back to scores.
#pragma once

#include "kernels/register_tile.hpp"

namespace linclass {
namespace {

template <class T>
struct ScreenSink {
  Block<T> out;
  Block<T> peaks;
  const T* row_step;
  const T* class_step;
  const T* bias;
  const std::int32_t* correction;

  template <std::size_t kLines, std::size_t kVectors>
  LINCLASS_INLINE void operator()(Index first, Index lane,
                                  const I32 (&sums)[kLines][kVectors]) const {
    using Part = typename VectorOf<std::int32_t, 4 * kLanes<T>>::type;
    constexpr int kParts = kLanes<std::int32_t> / kLanes<T>;
    const ScreenSink sink{
        out.from(0, lane), peaks.from(0, divide_up(lane, Index{kTileVectors} * kParts)),
        row_step,          class_step + lane,
        bias + lane,       correction + lane};
    Vec<T> best[kLines] = {};
    LINCLASS_UNROLL
    for (Index v = 0; v < Index{kVectors}; ++v) {
      // The sum may have wrapped around; the difference is the true product, which fits.
      const auto offset = Vec<std::uint32_t>(load(sink.correction + v * kLanes<std::int32_t>));
      LINCLASS_UNROLL
      for (int i = 0; i < int{kLines}; ++i) {
        const Vec<std::uint32_t> product = Vec<std::uint32_t>(sums[i][v]) - offset;
        LINCLASS_UNROLL
        for (int p = 0; p < kParts; ++p) {
          Part part;
          std::memcpy(&part, reinterpret_cast<const char*>(&product) + p * sizeof part,
                      sizeof part);
          const Index at = (v * kParts + p) * kLanes<T>;
          const Vec<T> scaled = __builtin_convertvector(part, Vec<T>) * load(sink.class_step + at);
          const Vec<T> score =
              multiply_add(scaled, splat(sink.row_step[first + i]), load(sink.bias + at));
          store(sink.out[first + i] + at, score);
          best[i] = at == 0 ? score : larger(score, best[i]);
        }
        if (v + 1 == Index{kVectors}) store(sink.peaks[first + i], best[i]);
      }
    }
  }
};

template <class T>
void multiply_bytes(const Screen<T>& screen, const T* bias, Span classes,
                    Block<const std::int32_t> rows, Index row_count, const T* row_step,
                    Block<T> scores, T* peaks, Prefetcher ahead) {
  const Panels<std::int32_t>& panels = screen.panels;
  const Index groups = divide_up(row_count, kTileLines);
  const bool fetch_weights =
      panels.size() * 4 > kNearWeightBytes && row_count >= kRowsThatHideFetching;
  for_each_panel(
      panels, classes, !fetch_weights,
      [&](Index first, const RightSide<std::int32_t>& right, Index width) LINCLASS_INLINE_LAMBDA {
        const Block<const std::int32_t> panel = right.rows;
        if (fetch_weights) {
          ahead = Prefetcher(panel[panels.length], 0, panels.length * panel.stride * 4,
                             groups * panels.length);
        }
        const ScreenSink<T> sink{scores.from(0, first),
                                 {peaks + first / panels.width * kLanes<T>, screen.peak_count},
                                 row_step,
                                 screen.step + first,
                                 bias + first,
                                 screen.correction + first};
        outer_product(rows, row_count, right, width, panels.length, ahead, sink);
      });
}

constexpr ForBothTypes<ScreenKernel> screen_kernels(RankWords rank_words) noexcept {
  return {{kByteFormat, multiply_bytes<float>, rank_words},
          {kByteFormat, multiply_bytes<double>, rank_words}};
}

}  // namespace
}  // namespace linclass
