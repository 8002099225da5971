// What a turn does to caps: the size, the fields, the chroma siting and the layout of stereo views.
#pragma once

#include "gst/caps/effect.hpp"
#include "gst/caps/video_stream.hpp"
#include "gst/common/handles.hpp"

namespace cudafilters {

void swap_field_order(GstStructure* structure);

/// Where caps have no name for the result, it is the input's.
GstVideoChromaSite turned_chroma_site(const VideoStream& in, Orientation turn);

/// All that one pad may have while the other has `structure`, which need not be fixed.
Owned<GstStructure> possible_after_turn(const GstStructure* structure, Orientation turn,
                                        Labels labels);

/// The true description of a fixed input after the turn. Where caps have no name for a result, the
/// input's stays.
Owned<GstStructure> described_after_turn(const GstStructure* structure, const VideoStream& in,
                                         Orientation turn);

}  // namespace cudafilters
