#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "core/plan/operation.hpp"
#include "core/steps/lens_map.hpp"

namespace cudafilters {

/// A map from the output's pixels to the input's, for a stream's pictures.
class Warping {
 public:
  /// In pixels: how far off the backends' floats may be.
  static constexpr double kMapError = 1.0 / 128;

  /// How the input was seen.
  struct Camera {
    Matrix3 matrix = kIdentityMatrix;
    LensModel model = LensModel::brown;
    std::array<double, 12> distortion{};
  };

  /// `from_ray` takes a ray of the camera to the output's pixel that is to show it.
  Warping(const Picture& picture, const Camera& camera, const Matrix3& from_ray);

  /// The pixel at which a picture's first subsampled sample lies.
  static Point<float> chroma_origin(const Picture& picture);

  [[nodiscard]] Operation operation(std::uint32_t border_argb) const;
  /// The bounds of the output's pixels that take anything from a box in the input, if there are
  /// any.
  [[nodiscard]] std::optional<Rect> move(const Rect& box) const;
  /// Where a pointer in the output is in the input, both from the picture's corner. On the border,
  /// that is outside the picture.
  [[nodiscard]] Point<double> source_of(Point<double> position) const;

 private:
  Picture picture_;
  Matrix3 from_ray_;
  LensMap map_;
  bool moves_pixels_ = true;
};

}  // namespace cudafilters
