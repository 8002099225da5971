#pragma once

#include <cstdint>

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

}  // namespace cudafilters
