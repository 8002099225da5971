// Makes the parts of a calibration from lists of finite numbers, and refuses what no lens can be.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "core/files/calibration.hpp"
#include "core/files/origin.hpp"

namespace cudafilters {

struct LensNumbers {
  Origin origin;
  std::string name;  ///< What messages call the list.
  std::vector<double> values;

  [[nodiscard]] bool all_zero() const;

  /// From fx, fy, cx and cy.
  [[nodiscard]] Matrix3 as_intrinsics() const;
  /// From three rows. A projection's fourth column, the stereo baseline, plays no part in the map.
  [[nodiscard]] Matrix3 as_camera(std::size_t columns) const;
  [[nodiscard]] Matrix3 as_rectification() const;
  [[nodiscard]] std::array<double, 12> as_distortion(LensModel model) const;
};

}  // namespace cudafilters
