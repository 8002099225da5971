#include "gst/metas/held_boxes.hpp"

#include <algorithm>
#include <utility>

#include "core/image/picture.hpp"

namespace cudafilters {
namespace {

constexpr Rect kAnyPicture{0, 0, kMaxSide, kMaxSide};

}  // namespace

void HeldBoxes::expire(GstClockTime now, double seconds) {
  const double longest = (seconds * GST_SECOND) + 0.5;
  std::erase_if(boxes_, [&](const auto& held) {
    const GstClockTime then = held.second.time;
    return static_cast<double>(std::max(now, then) - std::min(now, then)) > longest;
  });
}

void HeldBoxes::add(std::span<const HiddenBox> boxes, GstClockTime now) {
  for (const auto& [pixels, strength] : boxes) {
    Seen& seen = boxes_[Box::of(pixels)];
    seen = {now, std::max(seen.strength, strength)};
  }
  if (boxes_.size() > kMost) {
    merge_neighbours();
  }
}

void HeldBoxes::append_to(std::vector<HiddenBox>& boxes) const {
  for (const auto& [box, seen] : boxes_) {
    boxes.push_back({box.within(kAnyPicture), seen.strength});
  }
}

/// Rounds the boxes outward to ever coarser grids, on which ever more of them are the same.
void HeldBoxes::merge_neighbours() {
  for (int grid = 4; boxes_.size() > kMost / 2; grid *= 2) {
    for (const auto& [box, seen] : std::exchange(boxes_, {})) {
      Seen& merged = boxes_[Box::of(in_whole_blocks(box.within(kAnyPicture), grid, grid))];
      merged = {std::max(merged.time, seen.time), std::max(merged.strength, seen.strength)};
    }
  }
}

}  // namespace cudafilters
