// Demuxers end a cut file as they end a whole one. MP4, Matroska and AVI state their own size.
#pragma once

#include <string>

#include "gst/media/common/libav.hpp"

namespace cudafilters::media {

/// False for other formats, and for a file whose size is unknown. It keeps the position.
bool declares_more_than_it_has(AVIOContext& file);

/// The same for a file that no demuxer has opened.
bool is_cut_short(const std::string& path);

}  // namespace cudafilters::media
