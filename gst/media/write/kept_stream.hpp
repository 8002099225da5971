// Sound and subtitles on their way from one file into another.
#pragma once

#include <memory>

#include "gst/media/write/muxer.hpp"

namespace cudafilters::media {

/// The part of a file that is kept, in its own time. It starts at 0 in the new file.
struct Span {
  Time start;
  Time length;
};

class KeptStream {
 public:
  virtual ~KeptStream() = default;

  [[nodiscard]] virtual AVStream& output() const = 0;
  /// The packet's times are in nanoseconds from the span's start, and it may lie outside.
  virtual void take(AVPacket& packet) = 0;
  virtual void finish() {}
};

// Each adds its stream to the muxer. The two that convert throw before that if they cannot.
std::unique_ptr<KeptStream> copy_stream(const AVStream& input, Muxer& muxer, const OutputType& type,
                                        Time length);
std::unique_ptr<KeptStream> convert_sound(const AVStream& input, Muxer& muxer,
                                          const OutputType& type, Time length);
std::unique_ptr<KeptStream> convert_subtitles(const AVStream& input, Muxer& muxer,
                                              const OutputType& type, Time length);

/// Shortens a subtitle to the span. False if nothing is left.
bool clip_subtitle(AVPacket& packet, Time length);

/// An opened decoder of the packets that `take` gets.
Av<AVCodecContext> open_decoder(const AVStream& input);
/// Not opened yet. Throws `not_installed`.
Av<AVCodecContext> new_encoder(const char* name);
void open_codec(AVCodecContext& codec);
AVStream& add_stream_for(const AVCodecContext& encoder, const Muxer& muxer);

}  // namespace cudafilters::media
