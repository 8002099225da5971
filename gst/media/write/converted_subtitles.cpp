#include <algorithm>

#include "gst/media/write/kept_stream.hpp"

namespace cudafilters::media {
namespace {

/// For a subtitle that stays until the next, or has no end of its own.
constexpr Time kUsualShowing = 5s;

const char* encoder_for(const OutputType& type) {
  return type.is_mp4_kin() ? "mov_text" : type.format == FileFormat::webm ? "webvtt" : "subrip";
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
    const Av<AVPacket> text = new_packet();
    constexpr int kRoom = 1 << 16;
    if (av_new_packet(text.get(), kRoom) < 0) {
      throw OutOfHostMemory();
    }
    if (const int size = avcodec_encode_subtitle(encoder_.get(), text->data, kRoom, &subtitle);
        size > 0) {
      av_shrink_packet(text.get(), size);
      text->pts = text->dts = packet.pts;
      text->duration = packet.duration;
      text->flags = AV_PKT_FLAG_KEY;
      muxer_.write(*text, *output_);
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
