#include <algorithm>
#include <string_view>

#include "gst/media/write/kept_stream.hpp"

namespace cudafilters::media {
namespace {

/// For a subtitle that stays until the next, or has no end of its own.
constexpr Time kUsualShowing = 5s;

const char* encoder_for(const OutputType& type) {
  return type.is_mp4_kin() ? "mov_text" : type.format == FileFormat::webm ? "text" : "subrip";
}

/// libavcodec's own WebVTT encoder lets a "<" in the text start a tag.
std::string as_webvtt(std::string_view plain) {
  std::string text;
  for (const char each : plain) {
    text += each == '<'   ? "&lt;"
            : each == '>' ? "&gt;"
            : each == '&' ? "&amp;"
                          : std::string(1, each);
  }
  return text;
}

class ConvertedSubtitles final : public KeptStream {
 public:
  ConvertedSubtitles(const AVStream& input, Muxer& muxer, const OutputType& type, Time length)
      : muxer_(muxer),
        length_(length),
        decoder_(open_decoder(input)),
        encoder_(new_encoder(encoder_for(type))) {
    if (decoder_->subtitle_header == nullptr) {
      throw Error(Error::Kind::undecodable, "They are pictures, and not text");
    }
    const int size = decoder_->subtitle_header_size;
    encoder_->subtitle_header = static_cast<std::uint8_t*>(allocated(av_mallocz(size + 1)));
    encoder_->subtitle_header_size = size;
    std::copy_n(decoder_->subtitle_header, size, encoder_->subtitle_header);
    encoder_->time_base = {1, 1000};
    output_ = &add_stream_for(*encoder_, muxer);
    if (type.format == FileFormat::webm) {
      output_->codecpar->codec_id = AV_CODEC_ID_WEBVTT;
    }
  }

  [[nodiscard]] AVStream& output() const override { return *output_; }

  void take(AVPacket& packet) override {
    packet.duration = packet.duration > 0 ? packet.duration : kUsualShowing.count();
    AVSubtitle subtitle{};
    const Av<AVSubtitle> owner(&subtitle);
    int is_decoded = 0;
    if (!clip_subtitle(packet, length_) ||
        avcodec_decode_subtitle2(decoder_.get(), &subtitle, &is_decoded, &packet) < 0 ||
        is_decoded == 0 || subtitle.num_rects == 0) {
      return;
    }
    subtitle.start_display_time = 0;
    constexpr int kRoom = 1 << 16;
    std::string text(kRoom, 0);
    auto* bytes = reinterpret_cast<std::uint8_t*>(text.data());
    text.resize(std::max(avcodec_encode_subtitle(encoder_.get(), bytes, kRoom, &subtitle), 0));
    if (output_->codecpar->codec_id == AV_CODEC_ID_WEBVTT) {
      text = as_webvtt(text);
    }
    if (!text.empty()) {
      const Av<AVPacket> converted =
          new_packet({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
      converted->pts = converted->dts = packet.pts;
      converted->duration = packet.duration;
      converted->flags = AV_PKT_FLAG_KEY;
      muxer_.write(*converted, *output_);
    }
  }

 private:
  Muxer& muxer_;
  const Time length_;
  const Av<AVCodecContext> decoder_;
  const Av<AVCodecContext> encoder_;
  AVStream* output_ = nullptr;
};

}  // namespace

std::unique_ptr<KeptStream> convert_subtitles(const AVStream& input, Muxer& muxer,
                                              const OutputType& type, Time length) {
  return std::make_unique<ConvertedSubtitles>(input, muxer, type, length);
}

}  // namespace cudafilters::media
