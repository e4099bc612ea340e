// Builds the screen of a model. docs/numerics.md derives its bound:
//
//   |score - exact| <= (||e_x|| + k ||q_x||) step_x * max(||w_c||, ||e_c|| / k), for any k > 0,
//
// with w_c centred and divided by the gains, and e_c what rounding it to bytes loses.
#pragma once

#include "kernels/quantise.hpp"
#include "kernels/separation.hpp"

namespace linclass {
namespace {

/// The median of each feature over a sample of the classes: one outlying class would spoil a mean.
/// It is dropped, for zeros, unless it shortens the weights: undoing it costs a product for each
/// row.
template <class T>
bool find_centre(const Operand<T>& operand, T* centre) {
  constexpr Index kMostSamples = 63;
  const Index count = std::min(kMostSamples, operand.classes);
  T sample[kMostSamples] = {};
  for (Index d = 0; d < operand.features; ++d) {
    for (Index i = 0; i < count; ++i) sample[i] = operand.rows[i * operand.classes / count][d];
    std::nth_element(sample, sample + count / 2, sample + count);
    centre[d] = sample[count / 2];
  }
  Index shortened = 0;
  for (Index i = 0; i < count; ++i) {
    const T* row = operand.rows[i * operand.classes / count];
    shortened += squared_distance(row, centre, operand.features) <
                 0.8 * squared_distance<T>(row, nullptr, operand.features);
  }
  if (4 * shortened >= count) return true;
  std::fill_n(centre, operand.features, T{0});
  return false;
}

/// The variance of the gains' exponents from which they are used. Rounding to powers of two would
/// make nearly uniform columns less so, and words have bits to spare.
constexpr double kUnevenForBytes = 0.25;
constexpr double kUnevenForWords = 1;

template <class T>
bool is_within_screen_range(const Operand<T>& operand) {
  return *std::max_element(operand.class_scale, operand.class_scale + operand.classes) <=
         kScreenRange / std::max(operand.size_floor, T{1});
}

/// For each feature, the power of two nearest its share of the centred, unit-length weights. Large
/// weights go with small features, so the gains even out both. False if all are 1.
template <class T>
bool find_gains(const Operand<T>& operand, const T* centre, double least_variance, T* gain) {
  const Index features = operand.features;
  for (Index c = 0; c < operand.classes; ++c) {
    const T* row = operand.rows[c];
    const double squares = squared_distance(row, centre, features);
    if (squares < 0x1p-100) continue;
    const auto weight = static_cast<T>(1 / squares);
    for (Index d = 0; d < features; ++d)
      gain[d] += (row[d] - centre[d]) * (row[d] - centre[d]) * weight;
  }
  for (Index d = 0; d < features; ++d) gain[d] = gain[d] > 0 ? std::log2(gain[d]) / 2 : kNaN<T>;
  struct Spread {
    double mean;
    double variance;
  };
  const auto spread_above = [&](double lowest) {
    double sum = 0;
    double sum_of_squares = 0;
    double used = 0;
    for (Index d = 0; d < features; ++d) {
      if (!(gain[d] > lowest)) continue;
      sum += gain[d];
      sum_of_squares += gain[d] * gain[d];
      ++used;
    }
    return Spread{sum / used, (sum_of_squares - sum * sum / used) / used};
  };
  const double mean = spread_above(-kInfinity<double>).mean;
  // Among many even columns, as of an embedding, one far below them is a dead feature.
  const double lowest = features >= 128 ? mean - 20 : -kInfinity<double>;
  const bool uneven = spread_above(lowest).variance > least_variance;
  for (Index d = 0; d < features; ++d) {
    const double exponent = uneven && !std::isnan(gain[d]) ? std::round(gain[d] - mean) : 0;
    gain[d] = std::ldexp(T{1}, static_cast<int>(std::clamp(exponent, -30.0, 30.0)));
  }
  return uneven;
}

constexpr ByteFormat kWeightFormat{127, 0};

/// The least weight that the top level may stand for, if no 16-bit partial sum is to overflow.
/// Rows are unsigned, so such a sum lies between its negative and its positive weights times the
/// largest byte of a row.
template <class T>
T least_range(const T* weights, const T* inverse_gain, Index features, ByteFormat format) {
  if (format.has_dot_products()) return 0;
  // A step takes four features, and each of its two sums takes a pair of them.
  const Index run = Index{4} * format.partial_steps;
  T heaviest = 0;
  for (Index first = 0; first < features; first += run) {
    const Index end = std::min(features, first + run);
    for (const Index start : {first, first + 2}) {
      T sum = 0;
      T sizes = 0;
      for (Index d = start; d < end; d += 4) {
        const T low = weights[d] * inverse_gain[d];
        const T high = d + 1 < end ? weights[d + 1] * inverse_gain[d + 1] : 0;
        sum += low + high;
        sizes += std::abs(low) + std::abs(high);
      }
      heaviest = std::max(heaviest, (sizes + std::abs(sum)) / 2);  // The heavier sign.
    }
  }
  // Each weight is rounded by up to half a level. One more level covers the rounding here.
  const int room = 32767 / (format.offset + format.levels) - format.partial_steps - 1;
  return heaviest * kWeightFormat.levels / static_cast<T>(room);
}

/// Fills the panels, steps and corrections. Leaves ||w_c|| in class_error and ||e_c|| in `lost`.
template <class T>
void quantise_weights(const Operand<T>& operand, const T* centre, const T* inverse_gain,
                      ByteFormat format, Screen<T>& screen, T* lost, T* buffer) {
  const Index features = operand.features;
  const Block<T> centred{buffer, padded<T>(features)};
  const Block<std::uint8_t> bytes{reinterpret_cast<std::uint8_t*>(centred[kLanes<T>]),
                                  padded<char>(features)};
  std::fill_n(bytes.data, kLanes<T> * bytes.stride, 0);
  Prefetcher idle;
  for (Index first = 0; first < operand.classes; first += kLanes<T>) {
    const Index count = std::min<Index>(kLanes<T>, operand.classes - first);
    Vec<T> least = splat(T{kSmallestRow});
    for (Index i = 0; i < count; ++i) {
      for (Index d = 0; d < features; ++d) centred[i][d] = operand.rows[first + i][d] - centre[d];
      least[i] = std::max(T{kSmallestRow}, least_range(centred[i], inverse_gain, features, format));
    }
    const auto rounded = quantise<true, T>(centred, count, features, inverse_gain, least,
                                           kWeightFormat, bytes, idle);
    store(screen.step + first, rounded.step);
    store(screen.class_error + first, (rounded.length + rounded.residual) * rounded.step);
    store(lost + first, rounded.residual * rounded.step);
    for (Index i = 0; i < count; ++i) {
      const Index c = first + i;
      const Index column = c % screen.panels.width;
      const Block<std::int32_t> panel = screen.panels.starting_at(c - column);
      for (Index at = 0; at < screen.panels.length; ++at)
        std::memcpy(panel[at] + column, bytes[i] + 4 * at, 4);
      std::int32_t sum = 0;
      for (Index d = 0; d < features; ++d) sum += static_cast<std::int8_t>(bytes[i][d]);
      screen.correction[c] = sum * format.offset;
    }
  }
}

/// `centre` is the row after the weights. The buffer holds screen_buffer_size elements.
template <class T>
void prepare_screen(Packed<T>& model, ByteFormat format, T* centre, T* buffer) {
  const Operand<T>& operand = model.operand;
  const Index classes = operand.classes;
  Screen<T>& screen = model.screen;
  if (!is_within_screen_range(operand)) return;
  screen.has_centre = find_centre(operand, centre);
  screen.has_gains = find_gains(operand, centre, kUnevenForBytes, screen.feature_gain);

  T* lost = buffer;
  T* inverse_gain = lost + padded<T>(classes);
  for (Index d = 0; d < padded<T>(operand.features); ++d) {
    inverse_gain[d] = d < operand.features ? 1 / screen.feature_gain[d] : 0;
  }
  quantise_weights(operand, centre, inverse_gain, format, screen, lost,
                   inverse_gain + padded<T>(operand.features));
  for (Index c = 0; c <= classes; ++c) {
    Vec<T> size{};
    for_each_vector<T>(operand.features, [&](Index at, auto fetch) LINCLASS_INLINE_LAMBDA {
      size = multiply_add(absolute(fetch(operand.rows[c])), load(inverse_gain + at), size);
    });
    screen.class_size[c] = across(size, Add{})[0] * T(1.01) + kTiny<T>;
  }

  // k is the usual share that rounding loses, so that neither side of the maximum is slack.
  T share = T(0x1p-12);
  for (Index c = 0; c < classes; ++c) {
    if (lost[c] > 0) share += lost[c] / screen.class_error[c] / static_cast<T>(classes);
  }
  for (Index c = 0; c < classes; ++c) {
    // The 1% covers the rounding of all four norms: chains of at most 2^15 squares.
    lost[c] = screen.class_error[c] = std::max(screen.class_error[c], lost[c] / share) * T(1.01);
  }
  std::nth_element(lost, lost + classes / 2, lost + classes);
  const T least_error = lost[classes / 2] / 16;
  // A class at the centre has no error of its own, but its bias is still rounded. Rows pay for
  // that with a floor under their error, except that an outlying bias pays for itself.
  const auto bias_error = [&](Index c) { return 8 * kUnitRoundoff<T> * model.bias_size[c]; };
  for (Index c = 0; c < classes; ++c) {
    screen.class_error[c] = std::max(screen.class_error[c], least_error);
    lost[c] = bias_error(c) / screen.class_error[c];
  }
  const T enough_for_all = *std::max_element(lost, lost + classes);
  std::nth_element(lost, lost + classes / 2, lost + classes);
  screen.error_floor = std::min(enough_for_all, std::max(16 * lost[classes / 2], T(0x1p-12))) +
                       kSmallestRow * T(0x1p-12);
  for (Index c = 0; c < classes; ++c) {
    screen.class_error[c] = std::max(screen.class_error[c], bias_error(c) / screen.error_floor);
    T& peak_error = screen.peak_error[c / screen.panels.width * kLanes<T> + c % kLanes<T>];
    peak_error = std::max(peak_error, screen.class_error[c]);
  }
  std::fill(model.score_bias + classes, model.score_bias + screen.panels.stored_classes,
            -kInfinity<T>);
  // Centring, scaling, converting and comparing round at most 16 times, on |score| <= 2 ||q_x||
  // ||w_c||.
  screen.length_share = share + 32 * kUnitRoundoff<T>;
  const T largest_size = *std::max_element(screen.class_size, screen.class_size + classes + 1);
  screen.size_limit = std::min(T{1 / kSmallestRow}, model.safe_size / 4 / largest_size);
  screen.usable = least_error > 1 / kScreenRange && largest_size < kScreenRange * 0x1p16F;
}

}  // namespace
}  // namespace linclass
