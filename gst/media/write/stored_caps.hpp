// What frames must be to go into each kind of file.
#pragma once

#include "gst/caps/video_stream.hpp"
#include "gst/common/handles.hpp"
#include "gst/media/common/file_names.hpp"

namespace cudafilters::media {

/// With square pixels and in sRGB, and with all of the input's depth and alpha that the format has.
Owned<GstCaps> picture_caps(FileFormat format, const VideoStream& input);

/// 4:2:0 of 8 bits in standard light, or for HDR of 10 bits. Where the encoder takes no such
/// format, any. The converter sees to the range and an even size by itself.
Owned<GstCaps> video_caps(GstElement* encoder, const VideoStream& input, bool is_hdr);

}  // namespace cudafilters::media
