#pragma once

#include <gst/gst.h>

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "core/image/box.hpp"

namespace cudafilters {

/// Part of a picture, and the sigma or block size that hides what is there.
struct HiddenBox {
  Rect pixels;
  double strength = 0;
};

/// The boxes of recent frames, which bridge the frames that a detector misses.
class HeldBoxes {
 public:
  /// Beyond this, boxes are merged into larger ones.
  static constexpr std::size_t kMost = 65536;

  /// Forgets those from more than so many seconds before `now`, or after it if time has gone back.
  void expire(GstClockTime now, double seconds);
  void add(std::span<const HiddenBox> boxes, GstClockTime now);
  void clear() { boxes_.clear(); }

  void append_to(std::vector<HiddenBox>& boxes) const;

 private:
  struct Seen {
    GstClockTime time = 0;
    double strength = 0;
  };

  void merge_neighbours();

  std::map<Box, Seen> boxes_;
};

}  // namespace cudafilters
