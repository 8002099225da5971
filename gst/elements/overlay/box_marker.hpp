#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "gst/elements/overlay/artwork.hpp"
#include "gst/metas/detection.hpp"

namespace cudafilters {

struct BoxStyle {
  int line_width = 2;
  bool draws_labels = true;
};

/// Makes marks of what a detector found. A label's type and its confidence are sprites of their
/// own, so a stream soon has all that it needs.
class BoxMarker {
 public:
  /// The detections are in the picture's own coordinates.
  void mark(std::span<const Detection> detections, const BoxStyle& style, const Picture& picture,
            std::vector<Mark>& marks);

 private:
  struct Word {
    Sprite sprite;
    std::uint64_t last_frame = 0;
  };

  void mark_label(const Detection& detection, const Picture& picture, std::vector<Mark>& marks);
  Sprite sprite_of(const std::string& text);
  void keep_newest_words(std::size_t most);

  Typesetter typesetter_;  // Null until the first label.
  int text_size_ = 0;
  std::unordered_map<std::string, Word> words_;
  std::uint64_t frame_ = 0;
};

}  // namespace cudafilters
