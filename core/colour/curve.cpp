#include "core/colour/curve.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace cudafilters {

EvenCurve append_even_curve(const std::function<double(double)>& function, Tables& tables) {
  constexpr int kSteps = 1 << EvenCurve::kStepBits;
  const auto at = [&](double step) { return function(step / kSteps); };
  std::vector<Segment<float>> segments;
  segments.reserve(kSteps + 1);
  double before = at(0);
  for (int step = 0; step <= kSteps; ++step) {
    const double after = at(std::min(step + 0.5, 1.0 * kSteps));
    const double length = step == 0 || step == kSteps ? 0.5 : 1;
    segments.push_back(
        {static_cast<float>(at(step)), static_cast<float>((after - before) * kSteps / length)});
    before = after;
  }
  return {{tables.append(segments)}};
}

OctaveCurve append_octave_curve(const std::function<double(double)>& function, Tables& tables) {
  constexpr unsigned kFirst = (kExponentBias - 64) << OctaveCurve::kBitsInOctave;
  constexpr unsigned kEnd = (kExponentBias + 8) << OctaveCurve::kBitsInOctave;
  const auto knot = [](unsigned index) -> double {
    return std::bit_cast<float>(index << OctaveCurve::kShift);
  };
  double from = function(knot(kFirst));
  std::vector<Segment<float>> segments(kFirst, {static_cast<float>(from), 0});
  for (unsigned index = kFirst; index < kEnd; ++index) {
    const double to = function(knot(index + 1));
    const double slope = (to - from) / (knot(index + 1) - knot(index));
    segments.push_back(
        {static_cast<float>(from - (slope * knot(index))), static_cast<float>(slope)});
    from = to;
  }
  segments.resize(1 << OctaveCurve::kIndexBits, {static_cast<float>(from), 0});
  return {{tables.append(segments)}};
}

}  // namespace cudafilters
