#include "core/colour/matrix.hpp"

#include <algorithm>
#include <cmath>

namespace cudafilters {
namespace {

using Triple = std::array<double, 3>;

/// A component's level is `zero + span * value`, for values of 0 to 1, or -0.5 to 0.5 in chroma.
struct Scale {
  double zero;
  double span;
};

Scale scale_of(const Picture& picture, int component) {
  if (picture.format->family() == Family::rgb) {
    // Not the picture's levels, since the components of RGB16 differ in depth.
    const double max = picture.format->layout()[component].max;
    const double step = (max + 1) / 256;
    return picture.range == Range::limited ? Scale{16 * step, 219 * step} : Scale{0, max};
  }
  const Levels levels = picture.levels();
  return component == 0 ? Scale{levels.black, levels.luma_span}
                        : Scale{levels.neutral, levels.chroma_span};
}

Triple to_rgb(const Triple& yuv, const LumaShares& shares) {
  const double red = yuv[0] + (2 * (1 - shares.red) * yuv[2]);
  const double blue = yuv[0] + (2 * (1 - shares.blue) * yuv[1]);
  return {red, (yuv[0] - (shares.red * red) - (shares.blue * blue)) / shares.green(), blue};
}

Triple to_yuv(const Triple& rgb, const LumaShares& shares) {
  const double luma = (shares.red * rgb[0]) + (shares.green() * rgb[1]) + (shares.blue * rgb[2]);
  return {luma, (rgb[2] - luma) / (2 * (1 - shares.blue)),
          (rgb[0] - luma) / (2 * (1 - shares.red))};
}

Triple convert(const Triple& values, const Picture& in, const Picture& out) {
  const Family from = in.format->family();
  const Family to = out.format->family();
  if (from == Family::gray || (from == Family::yuv && to == Family::gray)) {
    return to == Family::rgb ? Triple{values[0], values[0], values[0]} : Triple{values[0], 0, 0};
  }
  const Triple rgb = from == Family::rgb ? values : to_rgb(values, in.matrix);
  if (to == Family::gray) {
    return {to_yuv(rgb, LumaShares{})[0], 0, 0};
  }
  return to == Family::rgb ? rgb : to_yuv(rgb, out.matrix);
}

}  // namespace

ColourMatrix ColourMatrix::between(const Picture& in, const Picture& out) {
  ColourMatrix matrix;
  for (int output = 0; output < 3; ++output) {
    const Scale to = scale_of(out, output);
    double offset = to.zero;
    for (int input = 0; input < 3; ++input) {
      Triple unit{};
      unit[input] = 1;
      // What is left of a term that cancels would make a component look needed.
      if (const double share = convert(unit, in, out)[output]; std::abs(share) > 1e-9) {
        const Scale from = scale_of(in, input);
        const double gain = share * to.span / from.span;
        matrix.rows[output].gains[input] = static_cast<float>(gain);
        offset -= gain * from.zero;
      }
    }
    matrix.rows[output].offset = static_cast<float>(offset);
  }
  return matrix;
}

Picture unit_rgb() {
  static constexpr Format kFormat{.name = "RGB of 0 to 1", .planes = {"R", "G", "B"}, .depth = 1};
  return {&kFormat};
}

std::array<float, kComponents> levels_of(std::uint32_t argb, const Picture& picture) {
  const auto byte = [&](int index) { return static_cast<float>((argb >> (8 * index)) & 0xff); };
  const Colour colour =
      ColourMatrix::between({find_format("RGB")}, picture)(Colour{byte(2), byte(1), byte(0)});
  const float opacity = picture.format->find('A') ? byte(3) / 255 : 1;
  return {colour.first, colour.second, colour.third,
          opacity * static_cast<float>(picture.format->layout()[kAlpha].max)};
}

bool Rescale::fits(const ColourMatrix& matrix) {
  return std::ranges::none_of(std::array{0, 1, 2}, [&](int output) {
    return matrix.depends(output, (output + 1) % 3) || matrix.depends(output, (output + 2) % 3);
  });
}

bool YuvToRgb::fits(const ColourMatrix& matrix) {
  const auto& [red, green, blue] = matrix.rows;
  return red.gains[0] == green.gains[0] && red.gains[0] == blue.gains[0] && !matrix.depends(0, 1) &&
         !matrix.depends(2, 2);
}

}  // namespace cudafilters
