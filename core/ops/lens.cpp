#include "core/ops/lens.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/colour/matrix.hpp"
#include "core/error.hpp"
#include "core/ops/lens_fold.hpp"
#include "core/steps/warp.hpp"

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

bool Lens::fits(const Calibration& calibration, const Picture& picture) {
  const Matrix3 scale = scaling(calibration, picture);
  return std::abs((scale[0][0] / scale[1][1]) - 1) <= 0.01;
}

void Lens::require_fit(const Calibration& calibration, const Picture& picture) {
  const auto size = [](int width, int height) {
    return std::to_string(width) + "x" + std::to_string(height);
  };
  if (!fits(calibration, picture)) {
    throw Error(Error::Kind::bad_setting, "The calibration in " + calibration.file + " is for " +
                                              size(calibration.width, calibration.height) +
                                              " pictures, and the frames have another shape: " +
                                              size(picture.width, picture.height));
  }
}

Lens::Lens(const Calibration& calibration, const Picture& picture, double zoom)
    : picture_(picture) {
  require_fit(calibration, picture);
  const Matrix3 scale = scaling(calibration, picture);
  const Matrix3 camera = scale * calibration.camera;
  from_ray_ =
      scale * calibration.new_camera * diagonal({zoom, zoom, 1}) * calibration.rectification;
  map_.to_ray = in_floats(inverse(from_ray_));
  map_.model = calibration.model;
  const std::array<double, 12> coefficients = without_cancelled_poles(calibration.distortion);
  std::ranges::copy(coefficients, map_.coefficients.begin());
  map_.squared_fold_radius = static_cast<float>(squared_fold_radius(map_.model, coefficients));
  map_.tilted = map_.to_ray[2] != std::array<float, 3>{0, 0, 1};
  map_.rational =
      map_.coefficients[5] != 0 || map_.coefficients[6] != 0 || map_.coefficients[7] != 0;
  map_.focal = {static_cast<float>(camera[0][0]), static_cast<float>(camera[1][1])};
  map_.centre = {static_cast<float>(camera[0][2]), static_cast<float>(camera[1][2])};
  moves_pixels_ = map_.model != LensModel::brown || coefficients != std::array<double, 12>{} ||
                  from_ray_ != camera;
}

Point<float> Lens::chroma_origin() const {
  const auto first_site = [](int shift, bool cosited) { return shift > 0 && !cosited ? 0.5F : 0; };
  return {first_site(picture_.format->chroma.x, picture_.siting.cosited_x),
          first_site(picture_.format->chroma.y, picture_.siting.cosited_y)};
}

Operation Lens::operation(std::uint32_t border_argb) const {
  const Warp step{.layout = picture_.format->layout(),
                  .width = picture_.width,
                  .height = picture_.height,
                  .chroma_origin = chroma_origin(),
                  .border = levels_of(border_argb, picture_),
                  .map = map_,
                  .opacity = Opacity::of(picture_, picture_.bounds(), false)};
  return whole_picture(step, picture_, picture_.format->plane_count(),
                       whole_planes_of(picture_.geometry()), picture_);
}

Point<double> Lens::source_of(Point<double> position) const {
  const Point<double> pixel = map_(Point{position.x - 0.5, position.y - 0.5});
  const auto finite = [](double at) { return std::fmin(std::fmax(at, -kMaxSide), 2.0 * kMaxSide); };
  return {finite(pixel.x + 0.5), finite(pixel.y + 0.5)};
}

}  // namespace cudafilters
