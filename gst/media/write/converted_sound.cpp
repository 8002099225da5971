#include <algorithm>
#include <cstdlib>

#include "gst/media/write/kept_stream.hpp"

namespace cudafilters::media {
namespace {

constexpr int kBitsPerChannel = 96'000;  // A second.
/// Timestamps are rounded, so sound follows on from the last unless it is further off than this.
constexpr Time kLeastGap = 15ms;

/// To AAC for an MP4, and to Opus for Matroska.
class ConvertedSound final : public KeptStream {
 public:
  ConvertedSound(const AVStream& input, Muxer& muxer, const OutputType& type, Time length)
      : muxer_(muxer),
        length_(length),
        decoder_(open_decoder(input)),
        encoder_(new_encoder(type.is_mp4_kin() ? "aac" : "libopus")),
        resampler_(allocated(swr_alloc())) {
    const int given_channels = decoder_->ch_layout.nb_channels;
    const int channels = given_channels >= 1 && given_channels <= 8 ? given_channels : 2;
    av_channel_layout_default(&encoder_->ch_layout, channels == 3 || channels == 4 ? 6 : channels);
    encoder_->sample_fmt = type.is_mp4_kin() ? AV_SAMPLE_FMT_FLTP : AV_SAMPLE_FMT_FLT;
    encoder_->sample_rate = type.is_mp4_kin() && decoder_->sample_rate == 44100 ? 44100 : 48000;
    encoder_->time_base = {1, encoder_->sample_rate};
    encoder_->bit_rate = std::int64_t{kBitsPerChannel} * channels;
    waiting_.reset(
        allocated(av_audio_fifo_alloc(encoder_->sample_fmt, encoder_->ch_layout.nb_channels, 1)));
    open_codec(*encoder_);
    output_ = &add_stream_for(*encoder_, muxer);
  }

  [[nodiscard]] AVStream& output() const override { return *output_; }

  void take(AVPacket& packet) override {
    if (Time(packet.pts + packet.duration) > -1s && Time(packet.pts) < length_) {
      decode(&packet);
    }
  }

  void finish() override {
    decode(nullptr);
    encode_waiting(1);
    encode(nullptr);
  }

 private:
  [[nodiscard]] Av<AVFrame> new_samples(int count) const {
    Av<AVFrame> frame = new_frame();
    frame->format = encoder_->sample_fmt;
    frame->sample_rate = encoder_->sample_rate;
    frame->nb_samples = count;
    if (av_channel_layout_copy(&frame->ch_layout, &encoder_->ch_layout) < 0 ||
        (count > 0 && av_frame_get_buffer(frame.get(), 0) < 0)) {
      throw OutOfHostMemory();
    }
    return frame;
  }

  // A damaged packet leaves a gap, which is filled with silence.
  void decode(const AVPacket* packet) {
    avcodec_send_packet(decoder_.get(), packet);
    const Av<AVFrame> frame = new_frame();
    while (avcodec_receive_frame(decoder_.get(), frame.get()) >= 0) {
      if (frame->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC) {
        av_channel_layout_default(&frame->ch_layout, frame->ch_layout.nb_channels);
      }
      const Av<AVFrame> converted = new_samples(0);
      // A broadcast changes between stereo and surround.
      if (swr_convert_frame(resampler_.get(), converted.get(), frame.get()) < 0) {
        swr_close(resampler_.get());
        if (swr_convert_frame(resampler_.get(), converted.get(), frame.get()) < 0) {
          continue;
        }
      }
      place(*converted, to_time(frame->best_effort_timestamp, kNanosecond));
    }
  }

  /// Puts samples where their time says, after silence or less their start.
  void place(const AVFrame& samples, std::optional<Time> time) {
    const AVRational unit = encoder_->time_base;
    const std::int64_t end = to_stamp(length_, unit);
    const std::int64_t gap = time ? std::min(to_stamp(*time, unit), end) - placed_ : 0;
    const bool follows_on = placed_ > 0 && std::abs(gap) < to_stamp(kLeastGap, unit);
    for (std::int64_t missing = follows_on ? 0 : gap; missing > 0;) {
      const auto count = static_cast<int>(std::min<std::int64_t>(missing, encoder_->sample_rate));
      const Av<AVFrame> silence = new_samples(count);
      av_samples_set_silence(silence->extended_data, 0, count, silence->ch_layout.nb_channels,
                             encoder_->sample_fmt);
      append(*silence, 0, count);
      missing -= count;
    }
    const std::int64_t skipped = follows_on ? 0 : std::max<std::int64_t>(-gap, 0);
    if (const std::int64_t count = std::min(samples.nb_samples - skipped, end - placed_);
        count > 0) {
      append(samples, static_cast<int>(skipped), static_cast<int>(count));
    }
  }

  void append(const AVFrame& samples, int first, int count) {
    const Av<AVFrame> part = new_samples(count);
    av_samples_copy(part->extended_data, samples.extended_data, 0, first, count,
                    part->ch_layout.nb_channels, encoder_->sample_fmt);
    if (av_audio_fifo_write(waiting_.get(), reinterpret_cast<void**>(part->extended_data), count) <
        count) {
      throw OutOfHostMemory();
    }
    placed_ += count;
    encode_waiting(encoder_->frame_size);
  }

  void encode_waiting(int least) {
    for (int count = 0; (count = av_audio_fifo_size(waiting_.get())) >= least;) {
      const Av<AVFrame> frame = new_samples(std::min(count, encoder_->frame_size));
      frame->pts = placed_ - count;
      av_audio_fifo_read(waiting_.get(), reinterpret_cast<void**>(frame->extended_data),
                         frame->nb_samples);
      encode(frame.get());
    }
  }

  void encode(const AVFrame* frame) {
    if (const int result = avcodec_send_frame(encoder_.get(), frame); result < 0) {
      throw Error(Error::Kind::unwritable, "The sound cannot be encoded: " + reason(result));
    }
    const Av<AVPacket> packet = new_packet();
    while (avcodec_receive_packet(encoder_.get(), packet.get()) >= 0) {
      av_packet_rescale_ts(packet.get(), encoder_->time_base, kNanosecond);
      muxer_.write(*packet, *output_);
    }
  }

  Muxer& muxer_;
  const Time length_;
  const Av<AVCodecContext> decoder_;
  const Av<AVCodecContext> encoder_;
  const Av<SwrContext> resampler_;
  Av<AVAudioFifo> waiting_;
  AVStream* output_ = nullptr;
  std::int64_t placed_ = 0;  // Samples since the span's start.
};

}  // namespace

std::unique_ptr<KeptStream> convert_sound(const AVStream& input, Muxer& muxer,
                                          const OutputType& type, Time length) {
  return std::make_unique<ConvertedSound>(input, muxer, type, length);
}

}  // namespace cudafilters::media
