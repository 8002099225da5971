#pragma once

#include <gst/video/video.h>

namespace cudafilters {

/// With no colour every matrix decodes alike. But between equal matrices GStreamer's converter
/// copies the plane and leaves its range wrong, and with none it makes gray red. So gray that is
/// about to be converted is labelled with a matrix that no YUV has today.
GstVideoColorMatrix matrix_of_gray(GstPad* source_pad, int height, GstVideoColorMatrix true_matrix);

}  // namespace cudafilters
