#pragma once

#include <cstdint>
#include <optional>

#include "core/plan/operation.hpp"
#include "core/steps/lens_map.hpp"

namespace cudafilters {

/// A calibration, fitted to a stream's pictures.
class Lens {
 public:
  /// Whether it was made for pictures of this shape.
  static bool fits(const Calibration& calibration, const Picture& picture);
  static void require_fit(const Calibration& calibration, const Picture& picture);

  /// Throws unless it fits.
  Lens(const Calibration& calibration, const Picture& picture, double zoom);

  [[nodiscard]] Operation operation(std::uint32_t border_argb) const;
  /// The bounds of the output's pixels that take anything from a box in the input, if there are
  /// any.
  [[nodiscard]] std::optional<Rect> move(const Rect& box) const;
  /// Where a pointer in the output is in the input, both from the picture's corner. On the border,
  /// that is outside the picture.
  [[nodiscard]] Point<double> source_of(Point<double> position) const;

 private:
  [[nodiscard]] Point<float> chroma_origin() const;

  Picture picture_;
  Matrix3 from_ray_{};
  LensMap map_;
  bool moves_pixels_ = true;
};

}  // namespace cudafilters
