// Demuxers end a cut file as they end a whole one. MP4, Matroska and AVI state their own size.
#pragma once

#include <cstdint>
#include <string>

#include "gst/media/common/libav.hpp"

namespace cudafilters::media {

/// False for other formats, and for a file whose size is unknown. It keeps the position.
bool declares_more_than_it_has(AVIOContext& file);

/// The same for a file that no demuxer has opened.
bool is_cut_short(const std::string& path);

/// For a file that is read only once: the least size of a Matroska or AVI, or 0. It must be at its
/// start, and stays there.
std::uint64_t size_in_header(AVIOContext& file);

/// The same of an MP4, by as much of its index as has been read.
std::uint64_t size_in_index(const AVFormatContext& file);

}  // namespace cudafilters::media
