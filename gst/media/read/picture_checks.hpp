// What libavcodec passes over in silence, or refuses without saying why.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gst/media/common/libav.hpp"

namespace cudafilters::media {

/// Throws if frames of that size are past our limits or libavcodec's. 0 is unknown.
void check_size(const std::string& name, std::int64_t width, std::int64_t height);

/// Throws if the picture is cut short, too large, or of a kind that would be read wrongly.
/// Returns its EXIF data, if that may have an orientation that the decoder overlooks.
std::vector<std::uint8_t> check_picture(const std::string& name, AVCodecID codec, Bytes file);

}  // namespace cudafilters::media
