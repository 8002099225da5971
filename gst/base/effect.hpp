#pragma once

#include "core/image/placement.hpp"
#include "gst/base/video_stream.hpp"

namespace cudafilters {

struct Fraction {
  int numerator = 1;
  int denominator = 1;
};

struct Margins {
  int left = 0;
  int right = 0;
  int top = 0;
  int bottom = 0;

  bool operator==(const Margins&) const = default;
};

/// What a filter does to a picture, as far as caps and metas care.
struct Effect {
  Orientation orientation{};
  bool changes_colours = true;
  bool keeps_format = true;  ///< Whether it would rather.
  Margins crop{};
  bool adds_borders = false;
  bool takes_any_size = false;

  // The first and the last throw if the crop leaves nothing.
  [[nodiscard]] Rect crop_of(const Picture& in) const;
  /// The input's pixel aspect ratio, turned.
  [[nodiscard]] Fraction pixel_shape(const VideoStream& in) const;
  [[nodiscard]] Placement place(const VideoStream& in, const VideoStream& out) const;

  /// Whether caps that suit one also suit the other.
  [[nodiscard]] bool needs_same_caps_as(const Effect& other) const {
    return orientation.transpose == other.orientation.transpose &&
           keeps_format == other.keeps_format;
  }

  bool operator==(const Effect&) const = default;
};

/// Whether caps may describe a turned picture's fields and stereo views as unturned. videoflip
/// does, so a downstream that insists on it must link.
enum class Labels { true_only, any };

}  // namespace cudafilters
