#pragma once

#include "gst/media/common/labels.hpp"
#include "gst/media/read/decoder.hpp"

namespace cudafilters::media {

/// libavcodec's, without the stock elements around it. Those lose 16-bit colour, CMYK, a JPEG's
/// orientation and, in 1.22, the stream's own range.
class SoftwareDecoder final : public Decoder {
 public:
  enum class Aim {
    promptness,  ///< Each frame as soon as it can be had.
    throughput,  ///< Several frames at once, each on a thread.
    labels,      ///< Frames whose pixels may be anything, at the least cost.
  };

  SoftwareDecoder(const AVStream& stream, const FrameLabeller& labeller, Aim aim);

  static std::string name_for(AVCodecID codec);

  void send(const AVPacket* packet) override;
  std::optional<DecodedFrame> receive() override;
  void flush() override { avcodec_flush_buffers(codec_.get()); }

  /// As in players, decoding goes on with the next packet.
  [[nodiscard]] bool has_met_damage() const { return has_met_damage_; }

 private:
  void note(int result);

  Av<AVCodecContext> codec_;
  FrameLabeller labeller_;
  const AVCodecParameters* hollowed_ = nullptr;  // The stream's, if only labels are wanted.
  bool has_met_damage_ = false;
};

}  // namespace cudafilters::media
