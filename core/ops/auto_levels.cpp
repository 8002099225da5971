#include "core/ops/auto_levels.hpp"

#include <algorithm>

#include "core/ops/gray.hpp"
#include "core/steps/tally.hpp"

namespace cudafilters {
namespace {

/// In levels of the input. A narrower window would show little but noise.
constexpr double kLeastWindow = 16;

/// How many of the levels together have no more than `clipped` pixels.
template <class Counts>
int levels_within(const Counts& counts, const Counts& end, std::int64_t clipped) {
  return static_cast<int>(
      std::find_if(counts, end, [&](std::uint32_t count) { return (clipped -= count) < 0; }) -
      counts);
}

Measurement::Values window_of(std::span<const std::uint32_t> counts, const Picture& picture,
                              double clip) {
  const auto clipped = static_cast<std::int64_t>(clip * picture.width * picture.height);
  const Levels levels = picture.levels();
  const auto luma_of = [&](double level) { return (level - levels.black) / levels.luma_span; };
  const double low = luma_of(levels_within(counts.begin(), counts.end(), clipped));
  const double high = luma_of(static_cast<double>(picture.format->max()) -
                              levels_within(counts.rbegin(), counts.rend(), clipped));
  // Each end gives way by its share, so that a flat picture comes out as it went in.
  const double lacking = std::max((kLeastWindow / levels.luma_span) - (high - low), 0.0);
  const double middle = (low + high) / 2;
  return {low - (lacking * middle), high + (lacking * (1 - middle))};
}

}  // namespace

Measurement measure_levels(const Picture& picture, double clip) {
  const Histogram step{picture.format->layout(),
                       picture.format->family() == Family::rgb,
                       {kBt601Weights.red, kBt601Weights.green, kBt601Weights.blue}};
  const int bytes = step.levels() * static_cast<int>(sizeof(std::uint32_t));
  const Pass pass{.step = step,
                  .inputs = {{{Use::input},
                              first_planes(step.is_rgb ? picture.format->plane_count() : 1),
                              same_pixels_of(picture)}},
                  .output = {{Use::results}, {0}, whole_planes_of(one_row(bytes))},
                  .target = picture.bounds(),
                  .cost = 4};
  return {{.input = picture.geometry(), .passes = {pass}, .result_bytes = bytes},
          [picture, clip](std::span<const std::uint8_t> results) {
            return window_of(items_in<std::uint32_t>(results), picture, clip);
          }};
}

}  // namespace cudafilters
