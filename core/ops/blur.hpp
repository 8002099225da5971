#pragma once

#include <cstdint>
#include <span>

#include "core/plan/operation.hpp"
#include "core/steps/blur.hpp"

namespace cudafilters {

enum class BlurRegion { all, inside, outside };

struct BlurSettings {
  BlurMode mode = BlurMode::gaussian;
  double sigma = 1.2;  ///< Beyond 1024 it counts as that.
  double amount = 1;
  int block_size = 16;  ///< It is rounded up to even.
  std::uint32_t fill_argb = 0xff000000;
  BlurRegion region = BlurRegion::all;
};

/// No pixel draws on one that is further away than this, along either axis.
int blur_reach(const BlurSettings& settings);

/// The boxes are within the picture.
Operation blur_operation(const Picture& picture, const BlurSettings& settings,
                         std::span<const Rect> boxes, bool interlaced);

}  // namespace cudafilters
