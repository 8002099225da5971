#include "gst/elements/gray_label.hpp"

#include "gst/base/colour.hpp"
#include "gst/base/neighbours.hpp"
#include "gst/base/video_stream.hpp"
#include "gst/handles.hpp"

namespace cudafilters {

GstVideoColorMatrix matrix_of_gray(GstPad* source_pad, int height,
                                   GstVideoColorMatrix true_matrix) {
  const GrayFate fate = fate_of_gray(source_pad);
  // A muxer that has the label already refuses another, whatever branch is added beside it.
  const Owned<GstCaps> current(gst_pad_get_current_caps(source_pad));
  if (current && fate.may_be_kept && fate.may_be_converted) {
    if (const VideoStream out = VideoStream::from_caps(current.get());
        out.picture.format->family() == Family::gray) {
      return out.info.colorimetry.matrix;
    }
  }
  if (!fate.may_be_converted) {
    return true_matrix;
  }
  // The converter's 8-bit arithmetic keeps white at 235 only between close matrices, and is up to 2
  // off otherwise. FCC is close to BT.601, and SMPTE 240M to BT.709. No file is to get the former.
  const bool becomes_bt601 = default_yuv_matrix(height) == GST_VIDEO_COLOR_MATRIX_BT601;
  return becomes_bt601 && !fate.may_be_kept ? GST_VIDEO_COLOR_MATRIX_FCC
                                            : GST_VIDEO_COLOR_MATRIX_SMPTE240M;
}

}  // namespace cudafilters
