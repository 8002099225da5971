// Owners for what FFmpeg's libraries hand out, and one spelling for their versions 5.1 to 8.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/audio_fifo.h>
#include <libavutil/avstring.h>
#include <libavutil/mastering_display_metadata.h>
#include <libavutil/parseutils.h>
#include <libavutil/pixdesc.h>
#include <libswresample/swresample.h>
#include <libswscale/swscale.h>
}

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/error.hpp"

namespace cudafilters::media {

using Bytes = std::span<const std::uint8_t>;
using Time = std::chrono::nanoseconds;
using namespace std::chrono_literals;

constexpr AVRational kNanosecond{1, 1'000'000'000};

struct AvRelease {
  void operator()(AVAudioFifo* fifo) const { av_audio_fifo_free(fifo); }
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVCodecParserContext* parser) const { av_parser_close(parser); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(AVSubtitle* subtitle) const { avsubtitle_free(subtitle); }
  void operator()(SwrContext* resampler) const { swr_free(&resampler); }
  void operator()(SwsContext* converter) const { sws_freeContext(converter); }
};

template <class Type>
using Av = std::unique_ptr<Type, AvRelease>;

template <class Type>
Type* allocated(Type* made) {
  if (made == nullptr) {
    throw OutOfHostMemory();
  }
  return made;
}

inline Av<AVPacket> new_packet() {
  return Av<AVPacket>(allocated(av_packet_alloc()));
}

/// With a copy of those.
Av<AVPacket> new_packet(Bytes bytes);

inline Av<AVFrame> new_frame() {
  return Av<AVFrame>(allocated(av_frame_alloc()));
}

class Options {
 public:
  Options() = default;
  Options(const Options&) = delete;
  Options& operator=(const Options&) = delete;
  ~Options() { av_dict_free(&entries_); }

  void set(const char* name, const std::string& value) {
    av_dict_set(&entries_, name, value.c_str(), 0);
  }
  AVDictionary** address() { return &entries_; }

 private:
  AVDictionary* entries_ = nullptr;
};

/// What a negative result means, in words.
std::string reason(int result);

/// Null if there is no such entry.
const char* entry(const AVDictionary* dictionary, const char* name);

/// Nothing for a timestamp that is not set.
std::optional<Time> to_time(std::int64_t stamp, AVRational unit);
std::int64_t to_stamp(Time time, AVRational unit);

/// How long a frame lasts at that rate, or usually if it is 0.
inline Time frame_time(AVRational rate) {
  return rate.num > 0 ? *to_time(1, av_inv_q(rate)) : 40ms;
}

inline std::span<AVStream* const> streams_of(const AVFormatContext& file) {
  return {file.streams, file.nb_streams};
}

inline bool is_seekable(const AVIOContext& bytes) {
  return (bytes.seekable & AVIO_SEEKABLE_NORMAL) != 0;
}

/// Throws `not_installed`.
Av<AVCodecContext> new_decoder(const AVStream& stream);

/// Empty if there is none.
Bytes side_data(const AVStream& stream, AVPacketSideDataType type);
Bytes side_data(const AVFrame& frame, AVFrameSideDataType type);
void add_side_data(AVStream& stream, AVPacketSideDataType type, Bytes bytes);

bool is_interlaced(const AVFrame& frame);
bool has_top_field_first(const AVFrame& frame);
std::int64_t duration_of(const AVFrame& frame);

/// Sends the libraries' messages to GStreamer's log, in place of the terminal.
void capture_library_log();

}  // namespace cudafilters::media
