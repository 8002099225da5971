#pragma once

#include "core/image/bayer.hpp"
#include "core/plan/operation.hpp"
#include "core/steps/mosaic.hpp"

namespace cudafilters {

struct DemosaicSettings {
  static constexpr double kMostGain = 16;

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

}  // namespace cudafilters
