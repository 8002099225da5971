// Makes the parts of a calibration from lists of finite numbers, and refuses what no lens can be.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/files/calibration.hpp"
#include "core/files/origin.hpp"

namespace cudafilters {

constexpr std::size_t kFisheyeCoefficients = 4;

/// In a list with commas, refuses a word that must be the decimals of the one before it.
void refuse_decimal_comma(std::string_view before, std::string_view word, const Origin& where);

struct LensNumbers {
  static constexpr std::size_t kMaxCount = 256;

  Origin origin;
  std::string name;  ///< What messages call the list.
  std::vector<double> values;

  /// Refuses a word that is no number, at `where`, and a list that grows past `kMaxCount`.
  void append(std::string_view word, const Origin& where);
  [[nodiscard]] bool all_zero() const;
  /// Without the zeros at the end.
  [[nodiscard]] std::size_t count() const;

  /// From fx, fy, cx and cy.
  [[nodiscard]] Matrix3 as_intrinsics() const;
  [[nodiscard]] Matrix3 as_camera() const;
  /// The fourth column, the stereo baseline, plays no part in the map and may be missing.
  [[nodiscard]] Matrix3 as_projection() const;
  [[nodiscard]] Matrix3 as_rectification() const;
  [[nodiscard]] std::array<double, 12> as_distortion(LensModel model) const;
};

}  // namespace cudafilters
