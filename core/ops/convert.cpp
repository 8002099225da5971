#include "core/ops/convert.hpp"

#include "core/colour/matrix.hpp"
#include "core/steps/pixel_map.hpp"
#include "core/steps/resample.hpp"
#include "core/steps/reweigh.hpp"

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
  const auto border = levels_of(settings.border_argb, out);
  const ResampleSettings resampling{.placement = placement,
                                    .method = settings.method,
                                    .interlaced = settings.interlaced,
                                    .matrix = matrix,
                                    .border = {border[0], border[1], border[2]},
                                    .border_alpha = border[kAlpha]};
  Operation operation =
      only_crops && can_map_pixels(in, placement.crop, out, matrix, settings.interlaced)
          ? map_pixels(in, placement.crop, out, simplest(matrix))
          : resample(in, out, resampling);
  append_reweigh(operation, in, out, resampling);
  return operation;
}

}  // namespace cudafilters
