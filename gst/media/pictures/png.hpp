// By libpng, since pngenc writes neither 16-bit colour nor a colour profile.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gst/common/mapped.hpp"
#include "gst/media/pictures/details.hpp"

namespace cudafilters::media {

/// With the chunks that stand before the pixels.
PictureHeader read_png_header(std::span<const std::uint8_t> file);

/// The frame is GRAY8, GRAY16_BE, RGB, RGBA or RGBA64_BE. The last loses its alpha if it is opaque,
/// since GStreamer has no 16-bit RGB without.
std::vector<std::uint8_t> encode_png(const MappedFrame& frame, PictureDetails details);

}  // namespace cudafilters::media
