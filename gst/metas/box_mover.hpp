#pragma once

#include <functional>
#include <optional>

#include "gst/caps/effect.hpp"
#include "gst/caps/video_stream.hpp"
#include "gst/metas/detection.hpp"

namespace cudafilters {

/// The bounds of the output's pixels that draw on a box in the input's picture, if there are any.
using Bending = std::function<std::optional<Rect>(const Rect& box)>;

/// Follows boxes from an element's input picture to its output. It outlives none of its arguments.
class BoxMover {
 public:
  BoxMover(const VideoStream& in, const VideoStream& out, const Effect& effect,
           const Bending& bending, bool interlaced);

  [[nodiscard]] const Placement& placement() const { return placement_; }
  [[nodiscard]] bool bends() const { return bending_ != nullptr; }
  [[nodiscard]] bool moves_pixels() const { return moves_pixels_; }

  /// The part of a box that is in the crop, where it is in the output, rounded outward.
  [[nodiscard]] std::optional<Rect> move(const Box& box) const;
  /// One that would no longer be a rectangle becomes its upright bounds.
  [[nodiscard]] std::optional<Outline> move(const Outline& outline) const;
  /// At least the output pixels that draw on these, by any of our resampling methods.
  [[nodiscard]] Rect spread(const Rect& pixels) const;

 private:
  [[nodiscard]] bool keeps_chroma_blocks() const;
  /// In input pixels, along the input's rows or down its columns.
  [[nodiscard]] int taps_reach(bool down) const;

  const VideoStream& in_;
  const VideoStream& out_;
  const Bending& bending_;
  Placement placement_;
  bool changes_colours_;
  bool interlaced_;
  bool moves_pixels_;
};

}  // namespace cudafilters
