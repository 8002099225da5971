// What cudavideoconvert does to light, on real numbers and with no tables.
#pragma once

#include <string>

#include "tests/support/reference_convert.hpp"

namespace test::reference {

struct Light {
  std::string transfer = "sdr";     ///< Or "pq" or "hlg".
  std::string primaries = "bt709";  ///< Or "bt2020", "dci-p3", "display-p3" or "adobe".
  double pq_peak = 1000;
};

/// From R'G'B' to R'G'B'.
Triple relight(const Triple& colour, const Light& in, const Light& out);

/// As `convert`, for a picture with no borders. If both sides are subsampled, a pixel has its
/// block's chroma.
ExactImage convert_light(const Image& in, const Spec& out, const ConvertOptions& options,
                         const Light& from, const Light& to);

}  // namespace test::reference
