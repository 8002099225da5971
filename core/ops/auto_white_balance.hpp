#pragma once

#include "core/ops/demosaic.hpp"
#include "core/ops/measurement.hpp"

namespace cudafilters {

/// The red and the blue gain that give those colours the mean of green.
Measurement measure_white_balance(const Picture& in, const Bayer& bayer,
                                  const DemosaicSettings& settings);

}  // namespace cudafilters
