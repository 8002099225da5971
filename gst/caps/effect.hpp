#pragma once

#include "core/image/placement.hpp"
#include "gst/caps/video_stream.hpp"

namespace cudafilters {

struct Fraction {
  int numerator = 1;
  int denominator = 1;
};

struct Margins {
  /// For a crop: whatever downstream's size asks.
  static constexpr int kAsAsked = -1;

  int left = 0;
  int right = 0;
  int top = 0;
  int bottom = 0;

  /// These margins of a turned picture, as those of the picture before the turn.
  [[nodiscard]] Margins before(Orientation turn) const;
  bool operator==(const Margins&) const = default;
};

/// The last columns and rows that an output goes without, so that its size is even.
struct Trim {
  int columns = 0;
  int rows = 0;

  bool operator==(const Trim&) const = default;
};

/// The sides of the output that downstream wants smaller, and that a crop takes up. Others are 0.
struct AskedSize {
  int width = 0;
  int height = 0;

  bool operator==(const AskedSize&) const = default;
};

/// What a filter's settings fix of its output. Zero and null stand for what the input has.
struct FixedOutput {
  int width = 0;
  int height = 0;
  const Format* format = nullptr;

  [[nodiscard]] Picture applied_to(const Picture& in) const {
    return {format != nullptr ? format : in.format, width != 0 ? width : in.width,
            height != 0 ? height : in.height};
  }
  bool operator==(const FixedOutput&) const = default;
};

/// What a deinterlacer makes of a stream.
struct FieldUse {
  bool doubles_rate = false;    ///< Whether each field becomes a frame.
  bool ignores_labels = false;  ///< Whether frames that are labelled progressive have fields too.

  bool operator==(const FieldUse&) const = default;
};

/// What a filter does to a picture, as far as caps and metas care.
struct Effect {
  Orientation orientation{};
  bool changes_colours = true;
  bool keeps_format = true;  ///< Whether it would rather.
  Margins crop{};
  Orientation upright{};  ///< What turns the input into the picture whose sides `crop` names.
  bool adds_borders = false;
  bool crops_to_fill = false;
  bool converts_light = false;
  bool takes_any_size = false;
  bool can_trim = false;
  FixedOutput output{};
  FieldUse fields{};
  // These two are the Negotiator's to set, with the caps.
  Trim trim{};
  AskedSize asked{};

  [[nodiscard]] bool crop_leaves_part_of(const Picture& in) const;
  // All but `pixel_shape` throw if the crop leaves nothing.
  [[nodiscard]] Rect crop_of(const Picture& in) const;
  /// What the first of these caps asks of the crop, unless any takes the whole picture.
  [[nodiscard]] AskedSize asked_by(const GstCaps* allowed, const Picture& in) const;
  /// The input's pixel aspect ratio, turned.
  [[nodiscard]] Fraction pixel_shape(const VideoStream& in) const;
  [[nodiscard]] Placement place(const VideoStream& in, const VideoStream& out) const;

  /// Whether caps that suit one also suit the other.
  [[nodiscard]] bool needs_same_caps_as(const Effect& other) const {
    return orientation.transpose == other.orientation.transpose &&
           keeps_format == other.keeps_format && output == other.output && fields == other.fields;
  }

  bool operator==(const Effect&) const = default;
};

/// Whether caps may describe a turned picture's fields and stereo views as unturned. videoflip
/// does, so a downstream that insists on it must link.
enum class Labels { true_only, any };

}  // namespace cudafilters
