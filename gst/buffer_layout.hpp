// Where a frame's planes are in a buffer. Nothing here trusts the buffer's metas.
#pragma once

#include <gst/video/video.h>

#include <array>

#include "gst/video_stream.hpp"

namespace cudafilters {

/// In bytes from the buffer's start.
struct PlaneLayout {
  gsize first_row = 0;
  gssize stride = 0;
  gsize begin = 0;
  gsize end = 0;
};

using BufferLayout = std::array<PlaneLayout, kMaxPlanes>;

/// A crop meta of the caps' size, which says where in a larger frame the picture is. Or null.
const GstVideoCropMeta* picture_window(GstBuffer* buffer, const Picture& picture);

/// Goes by the video meta, or without one by `fallback`. Throws `bad_input` unless every byte of
/// the picture is inside the buffer.
BufferLayout locate_planes(GstBuffer* buffer, const VideoStream& stream,
                           const GstVideoInfo& fallback);

/// Whether a reader that ignores metas finds the planes where they are.
bool is_default_layout(const BufferLayout& layout, const GstVideoInfo& info);

}  // namespace cudafilters
