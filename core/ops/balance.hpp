#pragma once

#include "core/plan/operation.hpp"

namespace cudafilters {

struct BalanceSettings {
  double black_point = 0;
  double white_point = 1;  ///< Above the black point.
  double gamma = 1;
  double contrast = 1;
  double brightness = 0;
  double hue = 0;
  double saturation = 1;

  bool operator==(const BalanceSettings&) const = default;
};

Operation balance_operation(const Picture& picture, const BalanceSettings& settings);

}  // namespace cudafilters
