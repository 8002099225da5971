#pragma once

#include <cstdint>

#include "core/plan/operation.hpp"

namespace cudafilters {

struct GradientSettings {
  bool bottom_up = true;
  float blue = 0.2F;
  std::int64_t scroll = 0;  ///< Columns to the left; any value.
};

bool gradient_can_draw(const Format& format);
Operation gradient_operation(const Picture& out, const GradientSettings& settings);

}  // namespace cudafilters
