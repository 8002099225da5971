#pragma once

#include <gst/video/gstvideodecoder.h>

#include <memory>
#include <optional>

#include "core/steps/decode_jpeg.hpp"
#include "gst/common/handles.hpp"
#include "gst/device/backend.hpp"

namespace cudafilters {

struct CodecRelease {
  void operator()(GstVideoCodecFrame* frame) const { gst_video_codec_frame_unref(frame); }
  void operator()(GstVideoCodecState* state) const { gst_video_codec_state_unref(state); }
};
using CodecFrame = std::unique_ptr<GstVideoCodecFrame, CodecRelease>;
using CodecState = std::unique_ptr<GstVideoCodecState, CodecRelease>;

/// The C++ side of cudajpegdec. Its members mirror GstVideoDecoder's virtual methods, and throw
/// where those fail. All but `start` and `stop` run under the base class's stream lock.
class JpegStream {
 public:
  explicit JpegStream(GstVideoDecoder* element)
      : element_(element), backend_(GST_ELEMENT(element)) {}

  [[nodiscard]] Backend& backend() { return backend_; }

  void start();
  void stop() noexcept;
  void set_input(CodecState input);
  /// Gives the output state its caps, for the base class to send. False if that is to wait.
  bool choose_caps();
  void decide_allocation(GstQuery* query);
  GstFlowReturn handle(CodecFrame frame);

 private:
  GstFlowReturn decode(GstVideoCodecFrame& frame);
  void refuse_fields(const Jpeg& jpeg) const;
  bool negotiate_for(const Jpeg& jpeg);
  void log_decoder();

  GstVideoDecoder* element_;
  Backend backend_;
  std::shared_ptr<JpegDecoder> decoder_;
  JpegReader reader_;

  CodecState input_;
  Picture stated_;  // What the output state was made for. It has no format after new input caps.
  VideoStream output_;
  bool frame_is_made_ = false;
  std::optional<bool> logged_engine_;
};

}  // namespace cudafilters
