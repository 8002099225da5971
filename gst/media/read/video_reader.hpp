#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "gst/media/common/labels.hpp"
#include "gst/media/read/gpu_decoder.hpp"
#include "gst/media/read/packet_queue.hpp"
#include "gst/media/read/software_decoder.hpp"

namespace cudafilters::media {

/// The frames of one video stream or of a picture, with their times counted from the first.
class VideoReader {
 public:
  /// Decodes the first frame, or throws why there is none. `stream` counts the video streams.
  /// `backend` is for a reader that is sure to go on to further frames.
  VideoReader(Location location, Patience patience, unsigned stream,
              std::optional<BackendSettings> backend = std::nullopt);

  /// The first frame's time in the file.
  [[nodiscard]] Time origin() const { return origin_; }
  [[nodiscard]] std::optional<Time> duration() const { return duration_; }
  [[nodiscard]] bool is_live() const { return demuxer_.is_live(); }
  [[nodiscard]] bool is_picture() const { return demuxer_.is_picture(); }
  /// Whether a frame so far was interlaced.
  [[nodiscard]] bool has_fields() const { return has_fields_; }
  /// It lasts until the next seek.
  [[nodiscard]] const AVStream& stream() const { return demuxer_.stream(index_); }
  [[nodiscard]] GstVideoOrientationMethod turn() const { return turn_; }
  /// Empty if there is none.
  [[nodiscard]] Bytes colour_profile() const { return colour_profile_; }
  [[nodiscard]] std::string decoder_name() const;
  /// Whether a frame so far could not be decoded, or only in part.
  [[nodiscard]] bool has_met_damage() const {
    return has_met_gap_ || (software_ && software_->has_met_damage());
  }

  /// Decodes on the GPU from here on, for as long as that works. Call it before `next`.
  void try_gpu(GstPad* outlet, bool takes_idle_decoder);
  /// Leaves the GPU's decoder, if any, to a later reader. This one must not be used again.
  void leave_decoder_idle();
  /// Null while software decodes.
  [[nodiscard]] GpuDecoder* gpu() const { return gpu_.get(); }

  /// The next frame is the one that is shown at that time, or if it is interlaced an earlier one,
  /// for the deinterlacer to look back to.
  void seek(Time time);
  /// It has a time, and lasts until the one after it. Nothing at the end. If that is early, throws.
  std::optional<DecodedFrame> next();

 private:
  void read_first_frame();
  [[nodiscard]] Decoder& decoder();
  [[nodiscard]] bool may_use_gpu() const;
  [[nodiscard]] SoftwareDecoder::Aim software_aim() const;
  void restart();
  void feed(Decoder& to);
  [[nodiscard]] std::optional<DecodedFrame> decode(Decoder& from);
  [[nodiscard]] std::optional<DecodedFrame> decode_somehow();
  [[nodiscard]] std::optional<DecodedFrame> next_in_time();

  Demuxer demuxer_;
  const std::optional<BackendSettings> backend_;
  const int index_;
  const AVRational rate_;
  const FrameLabeller labeller_;
  PacketQueue packets_;
  std::unique_ptr<GpuDecoder> gpu_;
  std::unique_ptr<SoftwareDecoder> software_;

  DecodedFrame first_;                  // With pixels only for a picture.
  std::optional<DecodedFrame> unread_;  // The first once more, while its decoder can go on from it.
  Time origin_{};
  std::optional<Time> duration_;
  GstVideoOrientationMethod turn_ = GST_VIDEO_ORIENTATION_IDENTITY;
  std::vector<std::uint8_t> colour_profile_;
  bool has_fields_ = false;
  bool has_met_gap_ = false;  // In what a GPU was given, which tells of no damage itself.

  // Since the last seek.
  Time wanted_{};
  bool has_drained_ = false;
  bool is_catching_up_ = false;    // A new decoder is giving frames that the last one gave.
  std::optional<Time> last_time_;  // Of the last frame that was decoded.
  Time last_duration_{};
  std::optional<DecodedFrame> ahead_;
};

}  // namespace cudafilters::media
