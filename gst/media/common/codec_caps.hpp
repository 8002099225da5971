// Compressed video, as GStreamer and as libavcodec describe it.
#pragma once

#include "gst/common/handles.hpp"
#include "gst/media/common/libav.hpp"

namespace cudafilters::media {

bool has_configuration_record(const AVCodecParameters& codec);

/// For a stock parser or decoder. Null for a codec that is not in the table.
Owned<GstCaps> caps_of_packets(const AVCodecParameters& codec);

/// Whatever `describe_packets` takes.
Owned<GstCaps> caps_for_files();

/// Fills in a muxer's stream from an encoder's caps.
void describe_packets(const GstCaps* caps, AVStream& stream);

}  // namespace cudafilters::media
