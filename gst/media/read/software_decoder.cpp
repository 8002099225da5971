#include "gst/media/read/software_decoder.hpp"

#include <utility>

#include "gst/media/read/hollow_packet.hpp"
#include "gst/media/read/pixel_formats.hpp"

namespace cudafilters::media {

SoftwareDecoder::SoftwareDecoder(const AVStream& stream, const FrameLabeller& labeller, Aim aim)
    : codec_(new_decoder(stream)), labeller_(labeller) {
  codec_->thread_count = aim == Aim::throughput ? 0 : 1;
  codec_->flags |= AV_CODEC_FLAG_UNALIGNED;  // Or a crop on the left would be rounded down.
  if (aim == Aim::labels) {
    hollowed_ = stream.codecpar;
    codec_->error_concealment = 0;
    codec_->skip_loop_filter = AVDISCARD_ALL;
  }
  if (const int result = avcodec_open2(codec_.get(), nullptr, nullptr); result < 0) {
    throw Error(Error::Kind::undecodable, "Its decoder does not start: " + reason(result));
  }
}

std::string SoftwareDecoder::name_for(AVCodecID codec) {
  return std::string("libavcodec's ") + avcodec_get_name(codec);
}

void SoftwareDecoder::note(int result) {
  if (result == AVERROR(ENOMEM)) {
    throw OutOfHostMemory();
  }
  if (result < 0 && result != AVERROR(EAGAIN) && result != AVERROR_EOF) {
    has_met_damage_ = true;
  }
}

void SoftwareDecoder::send(const AVPacket* packet) {
  if (packet == nullptr || packet->size > 0) {  // An empty one would end the stream.
    const Av<AVPacket> hollow =
        packet != nullptr && hollowed_ != nullptr ? hollow_packet(*packet, *hollowed_) : nullptr;
    note(avcodec_send_packet(codec_.get(), hollow ? hollow.get() : packet));
  }
}

std::optional<DecodedFrame> SoftwareDecoder::receive() {
  // Each thread may have a damaged packet to report before the next frame.
  Av<AVFrame> frame = new_frame();
  for (int failures = 0;; ++failures) {
    const int result = avcodec_receive_frame(codec_.get(), frame.get());
    note(result);
    if (result >= 0) {
      break;
    }
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF || failures > codec_->thread_count) {
      return std::nullopt;
    }
  }
  if (frame->decode_error_flags != 0 || (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0) {
    note(AVERROR_INVALIDDATA);
  }
  using Fields = DecodedFrame::Fields;
  DecodedFrame decoded{.caps = labeller_.caps_of(*frame, nearest_format(*frame)),
                       .time = to_time(frame->best_effort_timestamp, codec_->pkt_timebase),
                       .duration = *to_time(duration_of(*frame), codec_->pkt_timebase),
                       .fields = !is_interlaced(*frame)        ? Fields::none
                                 : has_top_field_first(*frame) ? Fields::top_first
                                                               : Fields::bottom_first};
  settle_matrix_and_range(*frame, labeller_.colorimetry_of(*frame));
  decoded.in_libav = std::move(frame);
  return decoded;
}

}  // namespace cudafilters::media
