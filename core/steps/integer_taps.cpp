#include "core/steps/integer_taps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cudafilters {
namespace {

/// Rounds to whole numbers that sum to `one`, so that a flat picture stays flat.
std::vector<int> rounded(const std::vector<double>& weights, int one) {
  std::vector<int> integers;
  integers.reserve(weights.size());
  for (const double weight : weights) {
    integers.push_back(static_cast<int>(std::lround(weight * one)));
  }
  for (int excess = std::reduce(integers.begin(), integers.end()) - one; excess != 0;) {
    const int sign = excess > 0 ? 1 : -1;
    const auto overshoot = [&](std::size_t tap) {
      return (integers[tap] - (weights[tap] * one)) * sign;
    };
    std::size_t worst = 0;
    for (std::size_t tap = 1; tap < weights.size(); ++tap) {
      worst = overshoot(tap) > overshoot(worst) ? tap : worst;
    }
    integers[worst] -= sign;
    excess -= sign;
  }
  return integers;
}

struct RoundedAxis {
  Taps taps;
  double gain = 0;    ///< The largest sum of a column's weights, without their signs.
  double change = 0;  ///< The same, of what rounding did to them.
};

std::optional<RoundedAxis> append_rounded(const Axis& axis, int first_multiple, Tables& tables) {
  std::vector<Axis::Weights> columns = axis.all_weights();
  double largest = 0;
  std::size_t longest = 0;
  for (auto& [first, values] : columns) {
    values.insert(values.begin(), first % first_multiple, 0);
    first -= first % first_multiple;
    largest = std::max(largest, std::ranges::max(values));
    longest = std::max(longest, values.size());
  }
  if (longest > kTapsInOneSum) {
    return std::nullopt;
  }
  const int fraction_bits = largest < 0.99 ? 15 : 14;
  const int one = 1 << fraction_bits;
  RoundedAxis result{Taps::append_inputs(axis, columns, tables)};
  Taps& taps = result.taps;
  taps.fraction_bits = fraction_bits;

  std::vector<WeightPair> pairs(round_up(divide_up(taps.longest, 2), kMostPairsAtOnce) *
                                taps.pitch);
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const std::vector<double>& values = columns[column].values;
    std::vector<int> integers = rounded(values, one);
    double gain = 0;
    double change = 0;
    for (std::size_t tap = 0; tap < values.size(); ++tap) {
      const double weight = static_cast<double>(integers[tap]) / one;
      gain += std::abs(weight);
      change += std::abs(weight - values[tap]);
    }
    result.gain = std::max(result.gain, gain);
    result.change = std::max(result.change, change);

    integers.push_back(0);
    for (std::size_t tap = 0; tap < values.size(); tap += 2) {
      pairs[(tap / 2 * taps.pitch) + column] = {(integers[tap] & 0xffff) |
                                                (integers[tap + 1] << 16)};
    }
  }
  taps.pairs = tables.append(pairs, axis.samples().begin);
  // Below 2, no weight and no sum overflows.
  return result.gain < 1.99 ? std::optional(result) : std::nullopt;
}

}  // namespace

std::optional<IntegerTaps> IntegerTaps::append(const Axis& down, const Axis& along, int depth,
                                               Tables& tables) {
  const auto first = append_rounded(down, 1, tables);
  const auto second = first ? append_rounded(along, 2, tables) : std::nullopt;
  if (!first || !second) {
    return std::nullopt;
  }
  const double line_unit = std::ldexp(1, kDroppedBits - first->taps.fraction_bits);
  // A column's changes sum to 0, so only a sample's distance from the middle counts.
  const double line_error = (kMiddleLevel * first->change) + (line_unit / 2);
  const double farthest = (kMiddleLevel * first->gain) + line_error;
  const double levels = std::ldexp(1, depth - 8);  // In one of a byte's.
  const double unit = std::ldexp(line_unit, -second->taps.fraction_bits);
  return IntegerTaps{
      .down = first->taps,
      .along = second->taps,
      .scale = {static_cast<float>(unit * levels), static_cast<float>(kMiddleLevel * levels)},
      .error = ((line_error * second->gain) + (farthest * second->change)) * levels};
}

Halving Halving::append(const Taps& along, Span samples, Tables& tables) {
  const int pitch = round_up(samples.end, Tables::kCacheLineBytes / sizeof(WeightPair));
  std::vector<WeightPair> pairs(kPairs * pitch);
  for (int sample = samples.begin; sample < samples.end; ++sample) {
    const Taps::Column taps = along.pairs_of(tables.data(), sample);
    const int skipped = (taps.first / 2) - (sample - kPairsBefore);
    const int count = divide_up(taps.count, 2);
    if (skipped < 0 || skipped + count > kPairs) {
      return {};
    }
    for (int pair = 0; pair < count; ++pair) {
      pairs[((skipped + pair) * pitch) + sample] = taps.weights[pair * taps.pitch];
    }
  }
  return {tables.append(pairs), pitch};
}

}  // namespace cudafilters
