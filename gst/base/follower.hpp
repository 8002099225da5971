#pragma once

#include <deque>
#include <optional>

#include "core/ops/measurement.hpp"
#include "gst/base/frame_rules.hpp"
#include "gst/device/backend.hpp"

namespace cudafilters {

/// Moves two settings after what is measured in a stream's frames. Frames go by themselves until
/// one can tell, and each later one by those that have already ended, so it waits for nothing.
class Follower {
 public:
  using Values = Measurement::Values;

  /// The values stay only until a frame can tell.
  void restart() { has_started_ = false; }
  /// Forgets the values too.
  void reset() { *this = {}; }

  /// The values for a frame, whose operation must be `beside` the measurement. They settle in about
  /// `seconds`, and are `fallback` until a frame has told.
  Values follow(const Measurement& measurement, double seconds, const Values& fallback,
                const Backend::Video& frame, GstClockTime running_time, Backend& backend);

 private:
  /// Says whether the results could tell.
  bool move(const Measurement& measurement, std::span<const std::uint8_t> results, double share);

  bool has_started_ = false;
  std::optional<Values> values_;
  GstClockTime last_time_ = GST_CLOCK_TIME_NONE;
  std::deque<double> shares_;  // Of the frames whose results are still to be taken, oldest first.
};

}  // namespace cudafilters
