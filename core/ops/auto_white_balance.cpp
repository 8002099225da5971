#include "core/ops/auto_white_balance.hpp"

#include <algorithm>

#include "core/steps/tally.hpp"

namespace cudafilters {
namespace {

std::optional<Measurement::Values> gains_of(std::span<const std::uint64_t> sums, const Bayer& bayer,
                                            double green_gain) {
  const auto sum = [&](bool in_red_row, bool in_red_column) {
    const int row = in_red_row ? bayer.red_row : 1 - bayer.red_row;
    const int column = in_red_column ? bayer.red_column : 1 - bayer.red_column;
    return static_cast<double>(sums[(2 * row) + column]);
  };
  const double red = sum(true, true);
  const double green = (sum(true, false) + sum(false, true)) / 2;
  const double blue = sum(false, false);
  if (std::min({red, green, blue}) == 0) {
    return std::nullopt;
  }
  const auto gain_for = [&](double colour) {
    return std::min(green_gain * green / colour, DemosaicSettings::kMostGain);
  };
  return Measurement::Values{gain_for(red), gain_for(blue)};
}

}  // namespace

Measurement measure_white_balance(const Picture& in, const Bayer& bayer,
                                  const DemosaicSettings& settings) {
  CellSums step{in.format->layout(), static_cast<float>(settings.black_level)};
  step.layout.components[0].max = bayer.max();
  constexpr int kBytes = 4 * sizeof(std::uint64_t);
  const auto rows_of_cells = [in](int plane, const Rect& cells) {
    return in.bytes_of(plane, {0, 2 * cells.y, in.width, 2 * cells.height});
  };
  const Pass pass{.step = step,
                  .inputs = {{{Use::input}, {0}, rows_of_cells}},
                  .output = {{Use::results}, {0}, whole_planes_of(one_row(kBytes))},
                  .target = {0, 0, in.width / 2, in.height / 2},
                  .cost = 2};
  return {{.input = in.geometry(), .passes = {pass}, .result_bytes = kBytes},
          [bayer, green_gain = settings.green_gain](std::span<const std::uint8_t> results) {
            return gains_of(items_in<std::uint64_t>(results), bayer, green_gain);
          }};
}

}  // namespace cudafilters
