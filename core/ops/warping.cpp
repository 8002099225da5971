#include "core/ops/warping.hpp"

#include <algorithm>
#include <cmath>

#include "core/colour/matrix.hpp"
#include "core/ops/lens_fold.hpp"
#include "core/steps/warp.hpp"

namespace cudafilters {

Warping::Warping(const Picture& picture, const Camera& camera, const Matrix3& from_ray)
    : picture_(picture), from_ray_(from_ray) {
  map_.distorts = camera.model != LensModel::brown || camera.distortion != std::array<double, 12>{};
  moves_pixels_ = map_.distorts || from_ray != camera.matrix;
  map_.to_ray = in_floats(inverse(from_ray));
  map_.model = camera.model;
  std::ranges::copy(camera.distortion, map_.coefficients.begin());
  map_.squared_fold_radius =
      static_cast<float>(squared_fold_radius(camera.model, camera.distortion));
  map_.tilted = map_.to_ray[2] != std::array<float, 3>{0, 0, 1};
  map_.rational =
      map_.coefficients[5] != 0 || map_.coefficients[6] != 0 || map_.coefficients[7] != 0;
  const auto matrix = in_floats(camera.matrix);
  map_.focal = {matrix[0][0], matrix[1][1]};
  map_.centre = {matrix[0][2], matrix[1][2]};
}

Point<float> Warping::chroma_origin(const Picture& picture) {
  const auto first_site = [](int shift, bool cosited) { return shift > 0 && !cosited ? 0.5F : 0; };
  return {first_site(picture.format->chroma.x, picture.siting.cosited_x),
          first_site(picture.format->chroma.y, picture.siting.cosited_y)};
}

Operation Warping::operation(std::uint32_t border_argb) const {
  const Warp step{.layout = picture_.format->layout(),
                  .width = picture_.width,
                  .height = picture_.height,
                  .chroma_origin = chroma_origin(picture_),
                  .border = levels_of(border_argb, picture_),
                  .map = map_,
                  .opacity = Opacity::of(picture_, picture_.bounds(), false)};
  return whole_picture(step, picture_, picture_.format->plane_count(),
                       whole_planes_of(picture_.geometry()), picture_);
}

Point<double> Warping::source_of(Point<double> position) const {
  const Point<double> pixel = map_(Point{position.x - 0.5, position.y - 0.5});
  const auto finite = [](double at) { return std::fmin(std::fmax(at, -kMaxSide), 2.0 * kMaxSide); };
  return {finite(pixel.x + 0.5), finite(pixel.y + 0.5)};
}

}  // namespace cudafilters
