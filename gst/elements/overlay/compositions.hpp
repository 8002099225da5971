#pragma once

#include <gst/video/video.h>

#include <vector>

#include "gst/elements/overlay/scalable_sprite.hpp"

namespace cudafilters {

/// Makes marks of the overlays that elements such as `textoverlay` attach to a frame. A rectangle
/// that the last frame had too keeps its sprite.
class Compositions {
 public:
  void mark(GstBuffer* frame, std::vector<Mark>& marks);
  static void remove_from(GstBuffer* frame);

 private:
  struct Known {
    guint number = 0;  ///< The rectangle's sequence number.
    ScalableSprite sprite;
  };

  [[nodiscard]] ScalableSprite sprite_for(GstVideoOverlayRectangle* rectangle) const;

  std::vector<Known> known_;
};

}  // namespace cudafilters
