#include "tests/support/reference_colour.hpp"

#include <algorithm>

namespace test::reference {

Coding coding_of(const Spec& spec, int component) {
  const double max = spec.max(component);
  if (component == 3) {
    return {0, max};
  }
  const double s = (max + 1) / 256;
  if (component == 0 || spec.is_rgb()) {
    return spec.is_limited() ? Coding{16 * s, 219 * s} : Coding{0, max};
  }
  return {128 * s, spec.is_limited() ? 224 * s : max};
}

double level_of(double value, const Spec& spec, int component) {
  const Coding coding = coding_of(spec, component);
  return std::clamp(coding.zero + (coding.unit * value), 0.0, 1.0 * spec.max(component));
}

Triple to_yuv(const Triple& rgb, const Colour& colour) {
  const double kr = colour.red_share;
  const double kb = colour.blue_share;
  const double luma = (kr * rgb[0]) + ((1 - kr - kb) * rgb[1]) + (kb * rgb[2]);
  return {luma, (rgb[2] - luma) / (2 - (2 * kb)), (rgb[0] - luma) / (2 - (2 * kr))};
}

Triple to_rgb(const Triple& yuv, const Colour& colour) {
  const double kr = colour.red_share;
  const double kb = colour.blue_share;
  const double red = yuv[0] + ((2 - (2 * kr)) * yuv[2]);
  const double blue = yuv[0] + ((2 - (2 * kb)) * yuv[1]);
  return {red, (yuv[0] - (kr * red) - (kb * blue)) / (1 - kr - kb), blue};
}

Triple from_rgb(const Triple& rgb, const Spec& out, const Colour& colour) {
  return out.is_rgb() ? rgb : to_yuv(rgb, out.is_yuv() ? colour : Colour{});
}

bool has_alpha(const Spec& spec) {
  return spec.description().n_components == 4;
}

double argb_value(std::uint32_t argb, int component, const Spec& spec, const Colour& colour) {
  const auto byte = [&](int shift) { return ((argb >> shift) & 0xff) / 255.0; };
  if (component == 3) {
    return has_alpha(spec) ? byte(24) : 1;
  }
  return from_rgb({byte(16), byte(8), byte(0)}, spec, colour).at(component);
}

}  // namespace test::reference
