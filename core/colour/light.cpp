#include "core/colour/light.hpp"

#include <algorithm>
#include <cmath>

#include "core/image/matrix3.hpp"

namespace cudafilters {
namespace {

using Transfer = Light::Transfer;
using Primaries = Light::Primaries;

// In nits. SDR's white is the reference white of BT.2408.
constexpr double kSdrWhite = 203;
constexpr double kHlgPeak = 1000;
constexpr double kPqPeak = 10000;
constexpr double kSdrGamma = 2.4;
constexpr double kHlgSystemGamma = 1.2;

// BT.2100's constants.
constexpr double kPqM1 = 2610.0 / 16384;
constexpr double kPqM2 = 2523.0 / 32;
constexpr double kPqC1 = 3424.0 / 4096;
constexpr double kPqC2 = 2413.0 / 128;
constexpr double kPqC3 = 2392.0 / 128;
constexpr double kHlgA = 0.17883277;
constexpr double kHlgB = 0.28466892;
constexpr double kHlgC = 0.55991073;

/// The light that the transfer's 1 stands for.
double full_scale(Transfer transfer) {
  if (transfer == Transfer::sdr) {
    return kSdrWhite;
  }
  return transfer == Transfer::hlg ? kHlgPeak : kPqPeak;
}

/// To a share of the full scale, which for HLG is the scene's.
double decoded(Transfer transfer, double signal) {
  if (transfer == Transfer::sdr) {
    return std::pow(signal, kSdrGamma);
  }
  if (transfer == Transfer::hlg) {
    return signal <= 0.5 ? signal * signal / 3 : (std::exp((signal - kHlgC) / kHlgA) + kHlgB) / 12;
  }
  const double root = std::pow(signal, 1 / kPqM2);
  return std::pow(std::max(root - kPqC1, 0.0) / (kPqC2 - (kPqC3 * root)), 1 / kPqM1);
}

double encoded(Transfer transfer, double share) {
  share = std::clamp(share, 0.0, 1.0);
  if (transfer == Transfer::sdr) {
    return std::pow(share, 1 / kSdrGamma);
  }
  if (transfer == Transfer::hlg) {
    return share <= 1.0 / 12 ? std::sqrt(3 * share)
                             : (kHlgA * std::log((12 * share) - kHlgB)) + kHlgC;
  }
  const double power = std::pow(share, kPqM1);
  return std::pow((kPqC1 + (kPqC2 * power)) / (1 + (kPqC3 * power)), kPqM2);
}

double hlg_display_to_scene(double luminance) {
  return std::pow(luminance, (1 / kHlgSystemGamma) - 1);
}

/// Brings a source's light under a target's peak, by BT.2390's curve with a knee offset of 1.
class ToneCurve {
 public:
  ToneCurve(const Light& in, const Light& out)
      : source_peak_(in.transfer == Transfer::pq ? in.pq_peak : full_scale(in.transfer)),
        target_peak_(full_scale(out.transfer)),
        top_(in_pq(source_peak_)),
        knee_((2 * in_pq(target_peak_)) - top_) {}

  [[nodiscard]] double operator()(double nits) const {
    if (source_peak_ <= target_peak_) {
      return std::min(nits, target_peak_);
    }
    const double past = std::min(in_pq(nits), top_) - knee_;
    return past <= 0 ? nits
                     : kPqPeak * decoded(Transfer::pq,
                                         knee_ + past - (past * past / (2 * (top_ - knee_))));
  }

  /// For a light that is not above the target's peak.
  [[nodiscard]] double inverse(double nits) const {
    const double past = in_pq(nits) - knee_;
    if (source_peak_ <= target_peak_ || past <= 0) {
      return nits;
    }
    const double span = top_ - knee_;
    return kPqPeak *
           decoded(Transfer::pq, top_ - (span * std::sqrt(std::max(1 - (2 * past / span), 0.0))));
  }

 private:
  static double in_pq(double nits) { return encoded(Transfer::pq, nits / kPqPeak); }

  double source_peak_;
  double target_peak_;
  double top_;
  double knee_;
};

struct Chromaticity {
  double x;
  double y;

  [[nodiscard]] Vector3 xyz() const { return {x / y, 1, (1 - x - y) / y}; }
};

struct Gamut {
  Chromaticity red;
  Chromaticity green;
  Chromaticity blue;
  Chromaticity white;
};

constexpr Chromaticity kD65{0.3127, 0.329};

Gamut gamut_of(Primaries primaries) {
  switch (primaries) {
    case Primaries::bt2020:
      return {{0.708, 0.292}, {0.17, 0.797}, {0.131, 0.046}, kD65};
    case Primaries::dci_p3:
      return {{0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}, {0.314, 0.351}};
    case Primaries::display_p3:
      return {{0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}, kD65};
    case Primaries::adobe_rgb:
      return {{0.64, 0.33}, {0.21, 0.71}, {0.15, 0.06}, kD65};
    case Primaries::bt709:
      break;
  }
  return {{0.64, 0.33}, {0.3, 0.6}, {0.15, 0.06}, kD65};
}

/// To Bradford's cone responses, as shares of the white's. So every white is (1, 1, 1) there.
Matrix3 to_cones(Primaries primaries) {
  constexpr Matrix3 kBradford{
      {{0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}}};
  const Gamut gamut = gamut_of(primaries);
  Matrix3 columns{};
  for (int row = 0; row < 3; ++row) {
    columns[row] = {gamut.red.xyz()[row], gamut.green.xyz()[row], gamut.blue.xyz()[row]};
  }
  const Matrix3 to_xyz = columns * diagonal(inverse(columns) * gamut.white.xyz());
  return inverse(diagonal(kBradford * gamut.white.xyz())) * kBradford * to_xyz;
}

Matrix3 between_primaries(Primaries in, Primaries out) {
  return in == out ? kIdentityMatrix : inverse(to_cones(out)) * to_cones(in);
}

}  // namespace

LightConversion LightConversion::between(const Light& in, const Light& out, Tables& tables) {
  const double target = full_scale(out.transfer);
  const double scale = full_scale(in.transfer) / target;
  const bool from_hlg = in.transfer == Transfer::hlg;
  const ToneCurve tone(in, out);
  LightConversion conversion{
      .decode = append_even_curve(
          [&](double signal) { return decoded(in.transfer, signal) * (from_hlg ? 1 : scale); },
          tables),
      .encode =
          append_octave_curve([&](double share) { return encoded(out.transfer, share); }, tables),
      .tone_gain = append_octave_curve(
          [&](double share) { return tone(share * target) / (share * target); }, tables),
      .from_hlg = from_hlg,
      .to_hlg = out.transfer == Transfer::hlg,
      .to_primaries = in_floats(between_primaries(in.primaries, out.primaries))};
  if (from_hlg) {
    conversion.scene_to_display = append_octave_curve(
        [&](double luminance) { return scale * std::pow(luminance, kHlgSystemGamma - 1); }, tables);
  }
  if (conversion.to_hlg) {
    conversion.display_to_scene = append_octave_curve(hlg_display_to_scene, tables);
  }
  return conversion;
}

double peak_signal(const Light& light) {
  return light.transfer == Transfer::pq ? encoded(Transfer::pq, light.pq_peak / kPqPeak) : 1;
}

Colour<float> from_standard_light(const Colour<float>& colour, const Light& light,
                                  const Light& shown_as) {
  const Vector3 standard{decoded(Transfer::sdr, colour.first),
                         decoded(Transfer::sdr, colour.second),
                         decoded(Transfer::sdr, colour.third)};
  const double largest =
      kSdrWhite *
      std::ranges::max(between_primaries(Primaries::bt709, shown_as.primaries) * standard);
  if (largest == 0) {
    return colour;
  }
  const auto [red, green, blue] = between_primaries(Primaries::bt709, light.primaries) * standard;
  double gain = kSdrWhite / full_scale(light.transfer) *
                ToneCurve(light, shown_as).inverse(largest) / largest;
  if (light.transfer == Transfer::hlg) {
    gain *= hlg_display_to_scene(gain * luminance_of(Colour{red, green, blue}));
  }
  const auto signal = [&](double share) {
    return static_cast<float>(encoded(light.transfer, share * gain));
  };
  return {signal(red), signal(green), signal(blue)};
}

}  // namespace cudafilters
