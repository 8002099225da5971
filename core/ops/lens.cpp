#include "core/ops/lens.hpp"

#include <cmath>
#include <string>

#include "core/error.hpp"
#include "core/ops/lens_fold.hpp"

namespace cudafilters {
namespace {

/// From the calibration's pixels to the picture's. It keeps the corners, not the pixels' centres.
Matrix3 scaling(const Calibration& calibration, const Picture& picture) {
  if (calibration.width == 0 || calibration.height == 0) {
    return kIdentityMatrix;
  }
  const double across = static_cast<double>(picture.width) / calibration.width;
  const double down = static_cast<double>(picture.height) / calibration.height;
  return {{{across, 0, (across - 1) / 2}, {0, down, (down - 1) / 2}, {0, 0, 1}}};
}

}  // namespace

bool is_made_for(const Calibration& calibration, const Picture& picture) {
  const Matrix3 scale = scaling(calibration, picture);
  return std::abs((scale[0][0] / scale[1][1]) - 1) <= 0.01;
}

void require_fit(const Calibration& calibration, const Picture& picture) {
  const auto size = [](int width, int height) {
    return std::to_string(width) + "x" + std::to_string(height);
  };
  if (!is_made_for(calibration, picture)) {
    throw Error(Error::Kind::bad_setting, "The calibration in " + calibration.file + " is for " +
                                              size(calibration.width, calibration.height) +
                                              " pictures, and the frames have another shape: " +
                                              size(picture.width, picture.height));
  }
}

Warping undistortion(const Calibration& calibration, const Picture& picture, double zoom) {
  require_fit(calibration, picture);
  const Matrix3 scale = scaling(calibration, picture);
  return {picture,
          {scale * calibration.camera, calibration.model,
           without_cancelled_poles(calibration.distortion)},
          scale * calibration.new_camera * diagonal({zoom, zoom, 1}) * calibration.rectification};
}

}  // namespace cudafilters
