// From libavcodec's pixel formats to those that our filters take.
#pragma once

#include <gst/video/video.h>

#include "gst/common/mapped.hpp"
#include "gst/media/common/libav.hpp"

namespace cudafilters::media {

/// The frame's own, or else one that loses none of its depth, chroma or alpha.
GstVideoFormat nearest_format(const AVFrame& frame);

/// Gives the frame those labels, for a conversion to go by.
void settle_matrix_and_range(AVFrame& frame, const GstVideoColorimetry& colorimetry);

class FrameCopier {
 public:
  /// `target` is in the frame's nearest format.
  void copy(const AVFrame& frame, const MappedFrame& target);

 private:
  const AVFrame& converted(const AVFrame& frame, AVPixelFormat format);

  Av<SwsContext> converter_;
  Av<AVFrame> converted_;
};

}  // namespace cudafilters::media
