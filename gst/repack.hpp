#pragma once

#include "gst/handles.hpp"
#include "gst/video_stream.hpp"

namespace cudafilters {

/// A copy of the buffer's picture in the default layout, made by the CPU, with its crop applied.
Owned<GstBuffer> repack(GstBuffer* input, const VideoStream& stream);

}  // namespace cudafilters
