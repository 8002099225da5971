#pragma once

#include <gst/video/video.h>

#include "gst/media/common/libav.hpp"

namespace cudafilters::media {

/// The turn that stands a stream upright, to the nearest quarter. `exif` may be empty.
GstVideoOrientationMethod upright_turn(const AVStream& stream, const AVFrame& first, Bytes exif);

}  // namespace cudafilters::media
