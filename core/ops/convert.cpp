#include "core/ops/colour_matrix.hpp"
#include "core/ops/operations.hpp"

namespace cudafilters {
namespace {

ColourFunction simplest(const ColourMatrix& matrix) {
  if (Rescale::fits(matrix)) {
    return Rescale{matrix};
  }
  return YuvToRgb::fits(matrix) ? ColourFunction(YuvToRgb{matrix}) : matrix;
}

}  // namespace

Operation convert_operation(const Picture& in, const Picture& out,
                            const ConvertSettings& settings) {
  const Placement& placement = settings.placement;
  const ColourMatrix matrix = ColourMatrix::between(in, out);
  const bool only_crops = placement.orientation == Orientation{} && !placement.scales() &&
                          placement.target == out.bounds();
  if (only_crops && can_map_pixels(in, placement.crop, out, matrix, settings.interlaced)) {
    return map_pixels(in, placement.crop, out, simplest(matrix));
  }

  const auto byte = [&](int index) {
    return static_cast<float>((settings.border_argb >> (8 * index)) & 0xff);
  };
  const ColourMatrix from_rgb = ColourMatrix::between({find_format("RGB")}, out);
  const float opacity = out.format->find('A') ? byte(3) / 255 : 1;
  return resample(in, out,
                  {.placement = placement,
                   .method = settings.method,
                   .interlaced = settings.interlaced,
                   .matrix = matrix,
                   .border = from_rgb(Colour{byte(2), byte(1), byte(0)}),
                   .border_alpha = opacity * static_cast<float>(out.format->layout()[kAlpha].max)});
}

}  // namespace cudafilters
