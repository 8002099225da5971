// Which tags go from one file into another. Each list names what is kept, since the place of
// recording and small copies of the picture hide under names without end.
#pragma once

#include "gst/media/common/libav.hpp"
#include "gst/media/pictures/details.hpp"
#include "gst/media/write/kept_stream.hpp"

namespace cudafilters::media {

void keep_file_tags(const AVFormatContext& from, AVFormatContext& to);
void keep_language(const AVStream& from, AVStream& to, FileFormat container);
void keep_title(const AVStream& from, AVStream& to);
void keep_chapters(const AVFormatContext& from, AVFormatContext& to, Span span);

/// A picture's camera data and text, less the place, the thumbnail, the maker's notes, and the
/// orientation and size, which are no longer true.
void keep_picture_tags(const PictureDetails& from, PictureDetails& to);

}  // namespace cudafilters::media
