// Where a frame's planes are in a buffer. Nothing here trusts the buffer's metas.
#pragma once

#include <gst/video/video.h>

#include <array>

#include "gst/caps/video_stream.hpp"

namespace cudafilters {

/// In bytes from the buffer's start.
struct PlaneLayout {
  gsize first_row = 0;
  gssize stride = 0;
  gsize begin = 0;
  gsize end = 0;
};

using BufferLayout = std::array<PlaneLayout, kMaxPlanes>;

/// The video meta that says where the planes are, or null.
const GstVideoMeta* layout_meta(GstBuffer* buffer, const VideoStream& stream);

/// A crop meta of the caps' size, which says where in a larger frame the picture is. Or null.
const GstVideoCropMeta* picture_window(GstBuffer* buffer, const Picture& picture);

/// Whether that window starts between two pixels that are stored as one, as in YUY2. No pointer and
/// stride describe such a picture: its plane is taken to start a pixel early, and needs repacking.
bool crop_splits_texels(GstBuffer* buffer, const Picture& picture);

/// Goes by the video meta, or without one by `fallback`. Throws `bad_input` unless every byte of
/// the picture is inside the buffer.
BufferLayout locate_planes(GstBuffer* buffer, const VideoStream& stream,
                           const GstVideoInfo& fallback);

/// Whether that would fail, and the buffer's flags say why: it is a gap, say, or corrupted.
bool has_excuse_for_no_picture(GstBuffer* buffer, const VideoStream& stream);

/// Whether a reader that ignores metas finds the picture, and only that. Throws as `locate_planes`.
bool has_default_layout(GstBuffer* buffer, const VideoStream& stream);

}  // namespace cudafilters
