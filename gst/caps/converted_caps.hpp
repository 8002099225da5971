// What cudavideoconvert may give for an input, and what it picks.
#pragma once

#include "gst/caps/caps_rules.hpp"

namespace cudafilters {

/// All that one pad may have while the other has `structure`, which need not be fixed.
Owned<GstStructure> possible_after_conversion(const GstStructure* structure, Orientation turn,
                                              Labels labels);

/// Whether the output's frames would have the input's bytes.
bool changes_nothing(const VideoStream& in, const VideoStream& out, const Effect& effect);

/// The one of `possible` that changes the picture least, fixed. Empty if it has no known format.
Owned<GstCaps> closest_conversion(const CapsRules::Input& input, Owned<GstCaps> possible);

}  // namespace cudafilters
