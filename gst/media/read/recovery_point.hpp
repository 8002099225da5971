#pragma once

#include "gst/media/common/libav.hpp"

namespace cudafilters::media {

/// Whether a packet is marked as a key frame, yet its picture is only whole some frames later, as
/// with H.264's intra refresh.
bool is_gradual_key_frame(const AVPacket& packet, const AVStream& stream);

}  // namespace cudafilters::media
