#pragma once

#include <cstdint>

#include "core/image/placement.hpp"
#include "core/plan/operation.hpp"
#include "core/steps/taps.hpp"

namespace cudafilters {

/// For transfers and primaries that differ.
enum class LightMode { convert, relabel };
/// For an output that has no alpha.
enum class AlphaMode { drop, blend };

struct ConvertSettings {
  Placement placement;
  Method method = Method::bicubic;
  std::uint32_t border_argb = 0xff000000;  ///< In SDR BT.709.
  bool interlaced = false;                 ///< Then the placement must not transpose.
  AlphaMode alpha_mode = AlphaMode::drop;
  LightMode light_mode = LightMode::convert;
};

Operation convert_operation(Picture in, Picture out, const ConvertSettings& settings);

}  // namespace cudafilters
