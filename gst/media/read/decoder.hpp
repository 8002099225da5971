#pragma once

#include <optional>

#include "gst/common/handles.hpp"
#include "gst/media/common/libav.hpp"

namespace cudafilters::media {

struct DecodedFrame {
  enum class Fields { none, top_first, bottom_first };

  Owned<GstCaps> caps;  ///< Progressive, whatever `fields` says.
  // It is one of these two.
  Av<AVFrame> in_libav;
  Owned<GstBuffer> in_gstreamer;

  std::optional<Time> time;
  Time duration{};  ///< 0 if unknown.
  Fields fields = Fields::none;
};

/// Packets go in, and frames come out on the same thread, in the order that they are shown.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Only once `receive` has nothing. Null ends the stream.
  virtual void send(const AVPacket* packet) = 0;
  virtual std::optional<DecodedFrame> receive() = 0;
  /// Forgets all that was sent.
  virtual void flush() = 0;
};

}  // namespace cudafilters::media
