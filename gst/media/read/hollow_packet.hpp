#pragma once

#include "gst/media/common/libav.hpp"

namespace cudafilters::media {

/// A packet with all of its headers and little of its picture. A decoder gives the same frames for
/// such packets, with the same times and labels, but for the pixels. That takes a fraction of the
/// time. Null unless the stream is H.264 or HEVC, stored as in MP4 and Matroska.
Av<AVPacket> hollow_packet(const AVPacket& packet, const AVCodecParameters& codec);

}  // namespace cudafilters::media
