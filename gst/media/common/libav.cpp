#include "gst/media/common/libav.hpp"

#include <algorithm>
#include <array>
#include <cstdarg>

#include "gst/common/debug.hpp"

namespace cudafilters::media {

Av<AVPacket> new_packet(Bytes bytes) {
  Av<AVPacket> packet = new_packet();
  if (av_new_packet(packet.get(), static_cast<int>(bytes.size())) < 0) {
    throw OutOfHostMemory();
  }
  std::ranges::copy(bytes, packet->data);
  return packet;
}

std::string reason(int result) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(result, text.data(), text.size());
  return text.data();
}

const char* entry(const AVDictionary* dictionary, const char* name) {
  const AVDictionaryEntry* found = av_dict_get(dictionary, name, nullptr, 0);
  return found != nullptr ? found->value : nullptr;
}

std::optional<Time> to_time(std::int64_t stamp, AVRational unit) {
  return stamp != AV_NOPTS_VALUE ? std::optional(Time(av_rescale_q(stamp, unit, kNanosecond)))
                                 : std::nullopt;
}

std::int64_t to_stamp(Time time, AVRational unit) {
  return av_rescale_q(time.count(), kNanosecond, unit);
}

Av<AVCodecContext> new_decoder(const AVStream& stream) {
  const AVCodecID id = stream.codecpar->codec_id;
  const AVCodec* codec = avcodec_find_decoder(id);
  if (codec == nullptr) {
    throw Error(Error::Kind::not_installed,
                id == AV_CODEC_ID_NONE
                    ? "Its codec is not one that libavcodec knows"
                    : std::string("This libavcodec has no decoder for ") + avcodec_get_name(id) +
                          ". The fullest one is in Debian's libavcodec-extra");
  }
  Av<AVCodecContext> decoder(allocated(avcodec_alloc_context3(codec)));
  if (avcodec_parameters_to_context(decoder.get(), stream.codecpar) < 0) {
    throw OutOfHostMemory();
  }
  decoder->pkt_timebase = stream.time_base;
  return decoder;
}

Bytes side_data(const AVFrame& frame, AVFrameSideDataType type) {
  const AVFrameSideData* found = av_frame_get_side_data(&frame, type);
  return found != nullptr ? Bytes(found->data, found->size) : Bytes();
}

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)  // FFmpeg 6.1

Bytes side_data(const AVStream& stream, AVPacketSideDataType type) {
  const AVCodecParameters& codec = *stream.codecpar;
  const AVPacketSideData* found =
      av_packet_side_data_get(codec.coded_side_data, codec.nb_coded_side_data, type);
  return found != nullptr ? Bytes(found->data, found->size) : Bytes();
}

void add_side_data(AVStream& stream, AVPacketSideDataType type, Bytes bytes) {
  AVCodecParameters& codec = *stream.codecpar;
  const AVPacketSideData* added = allocated(av_packet_side_data_new(
      &codec.coded_side_data, &codec.nb_coded_side_data, type, bytes.size(), 0));
  std::ranges::copy(bytes, added->data);
}

bool is_interlaced(const AVFrame& frame) {
  return (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
}

bool has_top_field_first(const AVFrame& frame) {
  return (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0;
}

std::int64_t duration_of(const AVFrame& frame) {
  return frame.duration;
}

#else

Bytes side_data(const AVStream& stream, AVPacketSideDataType type) {
  std::size_t size = 0;
  const std::uint8_t* found = av_stream_get_side_data(&stream, type, &size);
  return {found, size};
}

void add_side_data(AVStream& stream, AVPacketSideDataType type, Bytes bytes) {
  std::ranges::copy(bytes, allocated(av_stream_new_side_data(&stream, type, bytes.size())));
}

bool is_interlaced(const AVFrame& frame) {
  return frame.interlaced_frame != 0;
}

bool has_top_field_first(const AVFrame& frame) {
  return frame.top_field_first != 0;
}

std::int64_t duration_of(const AVFrame& frame) {
  return frame.pkt_duration;
}

#endif

void capture_library_log() {
  av_log_set_callback([](void* /*source*/, int level, const char* format, va_list arguments) {
    if (level <= AV_LOG_INFO) {
      gst_debug_log_valist(GST_CAT_DEFAULT,
                           level <= AV_LOG_WARNING ? GST_LEVEL_WARNING : GST_LEVEL_DEBUG, "libav",
                           "", 0, nullptr, format, arguments);
    }
  });
}

}  // namespace cudafilters::media
