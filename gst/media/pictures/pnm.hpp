#pragma once

#include <cstdint>
#include <vector>

#include "gst/common/mapped.hpp"

namespace cudafilters::media {

/// A PGM of GRAY8 or GRAY16_BE, or a PPM of RGB or of RGBA64_BE less its alpha.
std::vector<std::uint8_t> encode_pnm(const MappedFrame& frame);

}  // namespace cudafilters::media
