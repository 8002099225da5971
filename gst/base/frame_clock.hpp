#pragma once

#include <gst/gst.h>

namespace cudafilters {

/// Numbers and times a source's frames. Times come from the frame count, so rounding never adds up.
class FrameClock {
 public:
  struct Tick {
    gint64 number;
    GstClockTime time;
    GstClockTime duration;
  };

  /// Goes on from the frames and the time so far.
  void set_rate(int frames, int seconds) {
    earlier_frames_ += frame_;
    earlier_time_ += time_of(frame_);
    frame_ = 0;
    frames_ = frames;
    seconds_ = seconds;
    if (pending_position_ != 0) {
      seek(pending_position_, reverse_);
    }
  }

  /// Rounds down to a frame. Before there is a rate, that waits for one.
  void seek(GstClockTime position, bool reverse) {
    earlier_frames_ = 0;
    earlier_time_ = 0;
    reverse_ = reverse;
    pending_position_ = frames_ == 0 ? position : 0;
    frame_ = static_cast<gint64>(gst_util_uint64_scale(position, frames_, seconds_ * GST_SECOND));
  }

  /// A rate of 0 is a still picture, which has one frame.
  [[nodiscard]] bool ended() const { return frame_ < 0 || (frames_ == 0 && frame_ > 0); }

  Tick next() {
    const Tick tick{earlier_frames_ + frame_, earlier_time_ + time_of(frame_),
                    frames_ == 0 ? GST_CLOCK_TIME_NONE : time_of(frame_ + 1) - time_of(frame_)};
    frame_ += reverse_ ? -1 : 1;
    return tick;
  }

 private:
  [[nodiscard]] GstClockTime time_of(gint64 frame) const {
    return frames_ == 0 || frame < 0 ? 0
                                     : gst_util_uint64_scale(frame, seconds_ * GST_SECOND, frames_);
  }

  int frames_ = 0;
  int seconds_ = 1;
  gint64 frame_ = 0;
  gint64 earlier_frames_ = 0;
  GstClockTime earlier_time_ = 0;
  GstClockTime pending_position_ = 0;
  bool reverse_ = false;
};

}  // namespace cudafilters
