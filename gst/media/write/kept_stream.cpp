#include "gst/media/write/kept_stream.hpp"

#include <algorithm>

namespace cudafilters::media {
namespace {

/// A sound decoder needs the packets just before the first that is heard.
constexpr Time kRunUp = 100ms;

class CopiedStream final : public KeptStream {
 public:
  CopiedStream(const AVStream& input, Muxer& muxer, const OutputType& type, Time length)
      : muxer_(muxer), output_(muxer.add_stream_like(input)), length_(length) {
    const AVCodecParameters& codec = *input.codecpar;
    output_.time_base = input.time_base;
    if (codec.codec_type == AVMEDIA_TYPE_AUDIO && codec.sample_rate > 0) {
      // An MP4's edit list can hide a run-up. Matroska can only hide the codec's own.
      earliest_ = type.is_mp4_kin() ? -kRunUp
                  : codec.codec_id == AV_CODEC_ID_OPUS
                      ? -*to_time(codec.initial_padding, {1, codec.sample_rate}) - 1ms
                      : 0ms;
    }
  }

  [[nodiscard]] AVStream& output() const override { return output_; }

  void take(AVPacket& packet) override {
    if (output_.codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE
            ? clip_subtitle(packet, length_)
            : Time(packet.pts) >= earliest_ && Time(packet.pts) < length_) {
      packet.flags &= ~AV_PKT_FLAG_DISCARD;
      muxer_.write(packet, output_);
    }
  }

 private:
  Muxer& muxer_;
  AVStream& output_;
  const Time length_;
  Time earliest_{};
};

}  // namespace

std::unique_ptr<KeptStream> copy_stream(const AVStream& input, Muxer& muxer, const OutputType& type,
                                        Time length) {
  return std::make_unique<CopiedStream>(input, muxer, type, length);
}

bool clip_subtitle(AVPacket& packet, Time length) {
  const std::int64_t start = std::max<std::int64_t>(packet.pts, 0);
  const std::int64_t end = std::min(packet.pts + packet.duration, length.count());
  const bool is_left = packet.duration > 0 ? start < end : packet.pts >= 0 && Time(start) < length;
  packet.pts = packet.dts = start;
  packet.duration = end - start;
  return is_left;
}

void open_codec(AVCodecContext& codec) {
  if (const int result = avcodec_open2(&codec, nullptr, nullptr); result < 0) {
    throw Error(Error::Kind::undecodable,
                std::string(codec.codec->name) + " does not start: " + reason(result));
  }
}

Av<AVCodecContext> open_decoder(const AVStream& input) {
  Av<AVCodecContext> decoder = new_decoder(input);
  decoder->pkt_timebase = kNanosecond;
  open_codec(*decoder);
  return decoder;
}

Av<AVCodecContext> new_encoder(const char* name) {
  const AVCodec* codec = avcodec_find_encoder_by_name(name);
  if (codec == nullptr) {
    throw Error(Error::Kind::not_installed, std::string("This libavcodec has no encoder ") + name);
  }
  Av<AVCodecContext> encoder(allocated(avcodec_alloc_context3(codec)));
  encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  return encoder;
}

AVStream& add_stream_for(const AVCodecContext& encoder, const Muxer& muxer) {
  AVStream& stream = muxer.add_stream();
  stream.time_base = encoder.time_base;
  if (avcodec_parameters_from_context(stream.codecpar, &encoder) < 0) {
    throw OutOfHostMemory();
  }
  return stream;
}

}  // namespace cudafilters::media
