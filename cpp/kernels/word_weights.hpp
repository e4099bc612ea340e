// Builds the word screen of a model. docs/numerics.md derives its margin.
#pragma once

#include "kernels/screen_weights.hpp"
#include "kernels/word_rows.hpp"

namespace linclass {
namespace {

/// Leaves room for rounding below 2^15.
constexpr double kWordWeightLength = 32700;

/// What rounding can lose of one element of a row, with its conversion to float.
constexpr double kWordRowLoss = 0.51;

/// The buffer holds screen_buffer_size elements.
template <class T>
void prepare_words(Packed<T>& model, T* buffer) {
  const Operand<T>& operand = model.operand;
  const Index classes = operand.classes;
  const Index features = operand.features;
  WordScreen& screen = model.words;
  if (!is_within_screen_range(operand)) return;

  // Dead and masked classes keep words of zero, and a sum of zero proves nothing.
  const auto for_each_live = [&](auto visit) {
    for (Index c = 0; c < classes; ++c) {
      if (model.score_bias[c] >= kMaskingBias<T>) visit(c, operand.rows[c]);
    }
  };
  T* centre = buffer;
  T* gain = centre + padded<T>(features);
  std::fill_n(buffer, 2 * padded<T>(features), T{0});
  double mean_bias = 0;
  Index live = 0;
  for_each_live([&](Index c, const T* row) {
    for (Index d = 0; d < features; ++d) centre[d] += row[d];
    mean_bias += model.bias[c];
    ++live;
  });
  if (live < 2) return;
  for (Index d = 0; d < features; ++d) centre[d] /= static_cast<T>(live);
  mean_bias /= static_cast<double>(live);
  screen.has_gains = find_gains(operand, centre, kUnevenForWords, gain);
  for (Index d = 0; d < features; ++d) {
    screen.feature_gain[d] = static_cast<float>(gain[d]);
    gain[d] = 1 / gain[d];
  }
  const auto centred = [&](const T* row, Index d) {
    return (double{row[d]} - centre[d]) * gain[d];
  };

  double longest = 0;
  double largest_bias = 0;
  for_each_live([&](Index c, const T* row) {
    double squares = 0;
    for (Index d = 0; d < features; ++d) squares += centred(row, d) * centred(row, d);
    longest = std::max(longest, std::sqrt(squares));
    largest_bias = std::max(largest_bias, std::abs(model.bias[c] - mean_bias));
  });
  if (longest < 1 / kScreenRange || largest_bias > longest * kScreenRange) return;
  screen.bias_feature = std::max(static_cast<float>(largest_bias / longest), kSmallestRow);

  const double scale = kWordWeightLength / longest;
  const Index half = screen.second_half();
  double largest_error = 0;
  for_each_live([&](Index c, const T* row) {
    double sizes = 0;
    const auto put = [&](double value, Index pair, bool high) {
      const double word = value + kRounder<double> - kRounder<double>;
      const auto bits = static_cast<std::uint16_t>(static_cast<std::int16_t>(word));
      screen.weights[pair][c] |= WordPair{bits} << (high ? 16U : 0U);
      sizes += std::abs(word);
      return value - word;
    };
    double lost_squares = 0;
    for (Index d = 0; d < features; ++d) {
      const bool high = d >= features - half;
      const double lost = put(centred(row, d) * scale, high ? d - half : d, high);
      lost_squares += lost * lost;
    }
    const double bias = (model.bias[c] - mean_bias) / screen.bias_feature * scale;
    const double lost = std::sqrt(lost_squares) + std::abs(put(bias, screen.bias_pair(), true));
    largest_error = std::max(largest_error, kWordRowLoss * sizes + kLongestWordRow * lost);
  });
  while (screen.class_bits < padded<WordPair>(classes) - 1)
    screen.class_bits = 2 * screen.class_bits + 1;
  screen.margin = 2 * (static_cast<std::int32_t>(largest_error) + screen.class_bits + 2);

  // A score stays below 2^80, so that no row lifts a masked class above a live one.
  screen.size_per_length =
      static_cast<float>(1.01 * std::sqrt(squared_distance<T>(gain, nullptr, features)));
  const double heaviest = double{screen.size_per_length} *
                          *std::max_element(operand.class_scale, operand.class_scale + classes);
  screen.length_limit = static_cast<float>(std::min(0x1p80 / heaviest, 1.0 / kSmallestRow));
  screen.usable = true;
}

}  // namespace
}  // namespace linclass
