// By libjpeg, since jpegenc and jifmux lose the colour profile.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gst/common/mapped.hpp"
#include "gst/media/pictures/details.hpp"

namespace cudafilters::media {

PictureHeader read_jpeg_header(std::span<const std::uint8_t> file);

/// The frame is RGB or GRAY8. `quality` is the sink's.
std::vector<std::uint8_t> encode_jpeg(const MappedFrame& frame, const PictureDetails& details,
                                      int quality);

}  // namespace cudafilters::media
