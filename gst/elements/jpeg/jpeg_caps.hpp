// The caps on both sides of a JPEG decoder.
#pragma once

#include <gst/video/video.h>

#include "core/image/picture.hpp"
#include "gst/common/handles.hpp"

namespace cudafilters {

Owned<GstCaps> jpeg_output_template();

/// What to ask upstream for, given what the base class makes of downstream's caps: only the sizes
/// and rates that those limit, so that a camera picks its mode and a bare `image/jpeg` stays fixed.
Owned<GstCaps> jpeg_input_caps(const GstCaps* proxied);

/// Throws `bad_input` if the picture is past the limits of a frame.
GstVideoFormat checked_video_format(const Picture& picture);

/// Caps for such frames, with a JPEG's colours whatever `info` says of them, in the memory that
/// downstream should get. Throws `bad_input` if it takes neither.
Owned<GstCaps> jpeg_output_caps(GstVideoInfo info, GstPad* source_pad, bool with_cuda_memory);

}  // namespace cudafilters
