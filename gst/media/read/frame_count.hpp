#pragma once

#include <cstdint>

#include "gst/media/read/demuxer.hpp"

namespace cudafilters::media {

/// How many frames a `VideoReader` gives. It reads the whole file, and decodes it only where its
/// packets are not known to be frames. Throws for a live source.
std::int64_t count_frames(const Location& location, Patience patience, unsigned stream);

}  // namespace cudafilters::media
