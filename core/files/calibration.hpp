// A camera's calibration, as ROS, OpenCV or Kalibr wrote it.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "core/image/matrix3.hpp"

namespace cudafilters {

enum class LensModel { brown, fisheye };

/// All numbers are finite, focal lengths are positive, and each matrix can be inverted.
struct Calibration {
  LensModel model = LensModel::brown;
  Matrix3 camera = kIdentityMatrix;
  /// In OpenCV's order: k1, k2, p1, p2, k3 to k6, s1 to s4. For a fisheye, k1 to k4.
  std::array<double, 12> distortion{};
  Matrix3 rectification = kIdentityMatrix;
  /// Of the undistorted picture: the file's projection, and otherwise `camera`.
  Matrix3 new_camera = kIdentityMatrix;
  int width = 0;  ///< Of the pictures that it is for, or 0 if the file does not say.
  int height = 0;
  std::string file;
  bool names_model = true;  ///< If a file does not, `model` is Brown's.

  /// With this model, unless it names its own. Throws if the coefficients cannot be that model's.
  [[nodiscard]] Calibration with_default_model(LensModel default_model) const;

  /// These throw an Error that names the file or the property, the cause and, where one is at
  /// fault, the line. `index` picks one of a file's cameras.
  static Calibration from_text(const std::string& name, std::string_view text, int index);
  static Calibration from_file(const std::string& path, int index);
  /// From lists with commas: "fx,fy,cx,cy", and the coefficients, of which there may be none.
  static Calibration from_lists(std::string_view intrinsics, std::string_view distortion,
                                LensModel model);
};

}  // namespace cudafilters
