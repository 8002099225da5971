#pragma once

#include "gst/caps/video_stream.hpp"
#include "gst/common/handles.hpp"

namespace cudafilters {

/// A copy of the buffer's picture in the default layout, made by the CPU, with its crop applied.
Owned<GstBuffer> repack(GstBuffer* input, const VideoStream& stream);

}  // namespace cudafilters
