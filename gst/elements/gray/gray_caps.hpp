// What cudagray may give for an input, and in which order.
#pragma once

#include <vector>

#include "gst/caps/caps_rules.hpp"

namespace cudafilters {

/// All that the other pad may have while the `side` pad has `structure`, which need not be fixed.
Owned<GstCaps> across_gray(GstPadDirection side, const GstStructure* structure);

/// Best first. `weights` is the matrix by which RGB becomes gray.
std::vector<CapsRules::Output> gray_outputs(const CapsRules::Input& input,
                                            GstVideoColorMatrix weights);

}  // namespace cudafilters
