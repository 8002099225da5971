#include <algorithm>
#include <string_view>
#include <vector>

#include "gst/media/write/kept_stream.hpp"

namespace cudafilters::media {
namespace {

/// For a subtitle that has no end of its own.
constexpr Time kUsualShowing = 5s;

struct Cue {
  Time start;
  Time end;
  std::string text;
};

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

std::string as_mov_text(std::string plain) {
  plain.resize(std::min<std::size_t>(plain.size(), UINT16_MAX));
  return std::string{static_cast<char>(plain.size() >> 8), static_cast<char>(plain.size())} + plain;
}

Av<AVCodecContext> new_encoder_after(const AVCodecContext& decoder, const char* name) {
  if (decoder.subtitle_header == nullptr) {
    throw Error(Error::Kind::undecodable, "They are pictures, and not text");
  }
  Av<AVCodecContext> encoder = new_encoder(name);
  const int size = decoder.subtitle_header_size;
  encoder->subtitle_header = static_cast<std::uint8_t*>(allocated(av_mallocz(size + 1)));
  encoder->subtitle_header_size = size;
  std::copy_n(decoder.subtitle_header, size, encoder->subtitle_header);
  encoder->time_base = {1, 1000};
  open_codec(*encoder);
  return encoder;
}

/// By way of plain text, but for Matroska, whose SubRip keeps some styling.
class ConvertedSubtitles final : public KeptStream {
 public:
  ConvertedSubtitles(const AVStream& input, Muxer& muxer, const OutputType& type, Time length)
      : muxer_(muxer),
        type_(type),
        length_(length),
        decoder_(open_decoder(input)),
        encoder_(
            new_encoder_after(*decoder_, type.format == FileFormat::matroska ? "subrip" : "text")),
        output_(type.is_mp4_kin() ? add_stream_for(*new_encoder_after(*decoder_, "mov_text"), muxer)
                                  : add_stream_for(*encoder_, muxer)) {
    if (type.format == FileFormat::webm) {
      output_.codecpar->codec_id = AV_CODEC_ID_WEBVTT;
    }
  }

  [[nodiscard]] AVStream& output() const override { return output_; }

  void take(AVPacket& packet) override {
    packet.duration = packet.duration > 0 ? packet.duration : kUsualShowing.count();
    if (!clip_subtitle(packet, length_)) {
      return;
    }
    Cue cue{Time(packet.pts), Time(packet.pts + packet.duration), text_of(packet)};
    if (cue.text.empty()) {
      return;
    }
    if (type_.is_mp4_kin()) {
      write_shown_until(cue.start);
      shown_.push_back(std::move(cue));
    } else {
      write(
          {cue.start, cue.end, type_.format == FileFormat::webm ? as_webvtt(cue.text) : cue.text});
    }
  }

  void finish() override { write_shown_until(length_); }

 private:
  std::string text_of(AVPacket& packet) {
    AVSubtitle subtitle{};
    const Av<AVSubtitle> owner(&subtitle);
    int is_decoded = 0;
    if (avcodec_decode_subtitle2(decoder_.get(), &subtitle, &is_decoded, &packet) < 0 ||
        is_decoded == 0 || subtitle.num_rects == 0) {
      return {};
    }
    subtitle.start_display_time = 0;
    constexpr int kRoom = 1 << 16;
    std::string text(kRoom, 0);
    auto* bytes = reinterpret_cast<std::uint8_t*>(text.data());
    text.resize(std::max(avcodec_encode_subtitle(encoder_.get(), bytes, kRoom, &subtitle), 0));
    return text;
  }

  /// An MP4 shows one text at a time, so those that overlap are joined for as long as they do.
  void write_shown_until(Time time) {
    while (true) {
      std::erase_if(shown_, [&](const Cue& cue) { return cue.end <= written_until_; });
      if (shown_.empty() || written_until_ >= time) {
        written_until_ = std::max(written_until_, time);
        return;
      }
      Cue joined{written_until_, time};
      for (const Cue& cue : shown_) {
        joined.end = std::min(joined.end, cue.end);
        joined.text += (joined.text.empty() ? "" : "\n") + cue.text;
      }
      write({joined.start, joined.end, as_mov_text(joined.text)});
      written_until_ = joined.end;
    }
  }

  void write(const Cue& cue) {
    const Av<AVPacket> packet =
        new_packet({reinterpret_cast<const std::uint8_t*>(cue.text.data()), cue.text.size()});
    packet->pts = packet->dts = cue.start.count();
    packet->duration = (cue.end - cue.start).count();
    packet->flags = AV_PKT_FLAG_KEY;
    muxer_.write(*packet, output_);
  }

  Muxer& muxer_;
  const OutputType& type_;
  const Time length_;
  const Av<AVCodecContext> decoder_;
  const Av<AVCodecContext> encoder_;
  AVStream& output_;
  std::vector<Cue> shown_;
  Time written_until_{};
};

}  // namespace

std::unique_ptr<KeptStream> convert_subtitles(const AVStream& input, Muxer& muxer,
                                              const OutputType& type, Time length) {
  return std::make_unique<ConvertedSubtitles>(input, muxer, type, length);
}

}  // namespace cudafilters::media
