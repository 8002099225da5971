#pragma once

#include <cstdint>

#include "core/image/placement.hpp"
#include "core/plan/operation.hpp"
#include "core/steps/taps.hpp"

namespace cudafilters {

struct ConvertSettings {
  Placement placement;
  Method method = Method::bicubic;
  std::uint32_t border_argb = 0xff000000;
  bool interlaced = false;  ///< Then the placement must not transpose.
};

Operation convert_operation(const Picture& in, const Picture& out, const ConvertSettings& settings);

}  // namespace cudafilters
