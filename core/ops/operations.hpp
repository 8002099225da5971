// What each element computes.
#pragma once

#include <cstdint>
#include <span>

#include "core/image/bayer.hpp"
#include "core/image/orientation.hpp"
#include "core/image/picture.hpp"
#include "core/image/placement.hpp"
#include "core/plan/operation.hpp"

namespace cudafilters {

/// Weights of red, green and blue that sum to `1 << Mix::kWeightBits`.
struct GrayWeights {
  std::uint32_t red;
  std::uint32_t green;
  std::uint32_t blue;
};

constexpr GrayWeights kBt601Weights{9798, 19235, 3735};
constexpr GrayWeights kBt709Weights{6966, 23436, 2366};
constexpr GrayWeights kBt2020Weights{8608, 22217, 1943};

/// `out` has the input's size, or lacks its last columns and rows. It is a gray format, planar YUV,
/// the input's own format, or from YUV and gray also RGB.
Operation gray_operation(const Picture& in, const Picture& out, const GrayWeights& weights);

Operation flip_operation(const Picture& in, Orientation orientation);

inline Operation copy_operation(const Picture& in) {
  return flip_operation(in, {});
}

Operation invert_operation(const Picture& picture);

struct ConvertSettings {
  Placement placement;
  Method method = Method::bicubic;
  std::uint32_t border_argb = 0xff000000;
  bool interlaced = false;  ///< Then the placement must not transpose.
};

Operation convert_operation(const Picture& in, const Picture& out, const ConvertSettings& settings);

struct DemosaicSettings {
  int black_level = 0;
  double red_gain = 1;
  double green_gain = 1;
  double blue_gain = 1;
  Demosaicing method = Demosaicing::malvar;
  Transfer transfer = Transfer::none;
};

/// `in` is gray and at least 4x4, and `out` is RGB. Throws if the black level leaves no range.
Operation demosaic_operation(const Picture& in, const Bayer& bayer, const Picture& out,
                             const DemosaicSettings& settings);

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

struct GradientSettings {
  bool bottom_up = true;
  float blue = 0.2F;
  std::int64_t scroll = 0;  ///< Columns to the left; any value.
};

bool gradient_can_draw(const Format& format);
Operation gradient_operation(const Picture& out, const GradientSettings& settings);

Operation user_operation(const UserCall& call);

}  // namespace cudafilters
