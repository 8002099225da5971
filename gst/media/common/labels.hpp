// What frames mean, between caps and libavcodec's words for it.
#pragma once

#include <gst/video/video.h>

#include "gst/common/handles.hpp"
#include "gst/media/common/libav.hpp"

namespace cudafilters::media {

/// Says in caps what a decoder's frames are, with what players assume where the stream is silent.
class FrameLabeller {
 public:
  FrameLabeller(const AVStream& stream, AVRational rate, bool is_picture);

  /// Progressive caps for the frame, once it is in that format.
  [[nodiscard]] Owned<GstCaps> caps_of(const AVFrame& frame, GstVideoFormat format);
  [[nodiscard]] GstVideoColorimetry colorimetry_of(const AVFrame& frame) const;

 private:
  void note_light(Bytes mastering_display, Bytes light_level);

  // The container's, since its stream may be closed before we are.
  AVColorRange range_;
  AVColorSpace matrix_;
  AVColorTransferCharacteristic transfer_;
  AVColorPrimaries primaries_;
  AVRational pixel_shape_;
  AVRational rate_;
  bool is_picture_;
  // Only some frames carry these.
  std::optional<GstVideoMasteringDisplayInfo> mastering_display_;
  std::optional<GstVideoContentLightLevel> light_level_;
};

/// The way back, for a muxer.
void label_stream(const GstCaps* caps, AVStream& stream);

}  // namespace cudafilters::media
