// From one light to another: transfer, primaries, and the tone curve of BT.2390.
#pragma once

#include <array>

#include "core/colour/curve.hpp"
#include "core/image/light.hpp"

namespace cudafilters {

/// BT.2020's, by which HLG goes whatever its primaries.
template <class Number>
CUDAFILTERS_ARITHMETIC Number luminance_of(const Colour<Number>& light) {
  return (light.first * 0.2627F) + (light.second * 0.678F) + (light.third * 0.0593F);
}

/// From R'G'B' to R'G'B', both of 0 to 1. Between them, 1 is the most light that the output has.
struct LightConversion {
  EvenCurve decode;
  OctaveCurve encode;
  OctaveCurve tone_gain;  ///< By the largest of R, G and B.
  // HLG codes a scene's light, which differs from the display's by a factor that goes by luminance.
  bool from_hlg = false;
  bool to_hlg = false;
  OctaveCurve scene_to_display;
  OctaveCurve display_to_scene;
  std::array<std::array<float, 3>, 3> to_primaries{};

  static LightConversion between(const Light& in, const Light& out, Tables& tables);

  template <class Number>
  CUDAFILTERS_ARITHMETIC Colour<Number> operator()(const Colour<Number>& coded) const {
    const Colour<Number> in{decode(coded.first), decode(coded.second), decode(coded.third)};
    const Colour<Number> out{primary(0, in), primary(1, in), primary(2, in)};
    const Number largest = greater(greater(out.first, out.second), out.third);
    Number gain{};
    if (from_hlg) {
      gain = scene_to_display(luminance_of(in));
      gain = gain * tone_gain(largest * gain);
    } else {
      gain = tone_gain(largest);
    }
    if (to_hlg) {
      gain = gain * display_to_scene(luminance_of(out) * gain);
    }
    return {encode(out.first * gain), encode(out.second * gain), encode(out.third * gain)};
  }

  void bind(const void* tables) {
    for (Curve* curve : std::array<Curve*, 5>{&decode, &encode, &tone_gain, &scene_to_display,
                                              &display_to_scene}) {
      curve->bind(tables);
    }
  }
  [[nodiscard]] static bool depends(int /*output*/, int /*input*/) { return true; }

 private:
  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Number primary(int index, const Colour<Number>& in) const {
    const std::array<float, 3>& row = to_primaries[index];
    return greater((in.first * row[0]) + (in.second * row[1]) + (in.third * row[2]), Number{});
  }
};

/// The R'G'B' of the most light that such a picture has.
double peak_signal(const Light& light);

/// The R'G'B' in one light that looks like an SDR BT.709 colour once it has been converted to
/// `shown_as`.
Colour<float> from_standard_light(const Colour<float>& colour, const Light& light,
                                  const Light& shown_as);

}  // namespace cudafilters
