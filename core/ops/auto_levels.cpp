#include "core/ops/auto_levels.hpp"

#include <algorithm>
#include <cmath>

#include "core/colour/light.hpp"
#include "core/ops/gray.hpp"
#include "core/steps/tally.hpp"

namespace cudafilters {
namespace {

/// In levels of the input. A narrower window would show little but noise.
constexpr double kLeastWindow = 16;
/// Above black. A picture with nothing brighter has yet to begin, or has faded out.
constexpr double kBlankLevels = 2;
/// The gain up to which colour is stretched as much as luma.
constexpr double kMostColourGain = 4;

/// How many of the levels together have no more than `clipped` pixels.
template <class Counts>
int levels_within(const Counts& counts, const Counts& end, std::int64_t clipped) {
  return static_cast<int>(
      std::find_if(counts, end, [&](std::uint32_t count) { return (clipped -= count) < 0; }) -
      counts);
}

std::optional<Measurement::Values> window_of(std::span<const std::uint32_t> counts,
                                             const Picture& picture, double clip) {
  const auto clipped = static_cast<std::int64_t>(clip * picture.width * picture.height);
  const Levels levels = picture.levels();
  const auto luma_of = [&](double level) { return (level - levels.black) / levels.luma_span; };
  const double low = luma_of(levels_within(counts.begin(), counts.end(), clipped));
  const auto brightest_but = [&](std::int64_t pixels) {
    return luma_of(static_cast<double>(picture.format->max()) -
                   levels_within(counts.rbegin(), counts.rend(), pixels));
  };
  const auto is_black = [&](double luma) { return luma * levels.luma_span <= kBlankLevels; };
  const double brightest = brightest_but(clipped);
  if (is_black(brightest)) {
    // Stars or credits are too few to go by, and the last scene's window could erase them.
    return is_black(brightest_but(0)) ? std::nullopt : std::optional(Measurement::Values{0, 1});
  }
  const double high = low + ((brightest - low) / peak_signal(picture.light));
  // Each end gives way by its share, so that a flat picture comes out as it went in.
  const double lacking = std::max((kLeastWindow / levels.luma_span) - (high - low), 0.0);
  const double middle = (low + high) / 2;
  return Measurement::Values{low - (lacking * middle), high + (lacking * (1 - middle))};
}

}  // namespace

double share_of_colour(const Picture& picture, const Measurement::Values& window) {
  const double width = window[1] - window[0];
  const double least = kLeastWindow / picture.levels().luma_span;
  const double widening = std::max(width - least, 0.0) / ((1 / kMostColourGain) - least);
  return std::min(std::lerp(1, kMostColourGain, widening) * width, 1.0);
}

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
