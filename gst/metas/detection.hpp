// What detectors say of a frame, in regions of interest or in analytics metas.
#pragma once

#include <gst/video/video.h>

#include <optional>
#include <string>
#include <vector>

#include "core/image/box.hpp"
#include "core/image/picture.hpp"

namespace cudafilters {

/// A box that may be turned about its centre.
struct Outline {
  Box box;
  float angle = 0;  ///< In radians.

  [[nodiscard]] Box bounds() const { return box.turned_bounds(angle); }
};

struct Detection {
  GQuark label = 0;
  Outline outline;  ///< In the whole frame, of which a crop meta may show only a part.
  std::optional<double> confidence;  ///< As the detector gave it.
};

Box box_of(const GstVideoRegionOfInterestMeta& region);

/// In the order of the buffer's metas.
std::vector<Detection> detections_of(GstBuffer* buffer);

/// Where the picture lies in the buffer's whole frame.
Rect window_of(GstBuffer* buffer, const Picture& picture);

/// The part of each detection that is in the picture, which may be empty.
std::vector<Rect> regions_of(GstBuffer* buffer, const Picture& picture);

/// Picks labels by their text, in any letter case. An empty text picks all.
class LabelFilter {
 public:
  LabelFilter() = default;
  explicit LabelFilter(const std::string& wanted);

  [[nodiscard]] bool picks(GQuark label) const;

 private:
  std::string folded_;
};

}  // namespace cudafilters
