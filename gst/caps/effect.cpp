#include "gst/caps/effect.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "core/error.hpp"
#include "gst/caps/caps.hpp"

namespace cudafilters {
namespace {

/// Sizes times two aspect ratios take up to 92 bits.
using Wide = __int128_t;

/// A picture's width to its height, in pixels of some shape.
struct Proportions {
  Wide across;
  Wide down;

  Proportions(const Rect& size, Fraction own_pixel, Fraction pixel)
      : across(Wide{size.width} * own_pixel.numerator * pixel.denominator),
        down(Wide{size.height} * own_pixel.denominator * pixel.numerator) {}

  /// Whether one of its sides is less than a pixel off.
  [[nodiscard]] bool nearly_fill(const Rect& whole) const {
    return std::max(excess_of(whole), -excess_of(whole)) < std::max(across, down);
  }

  /// The largest centred part that has them, rounded down.
  [[nodiscard]] Rect middle_of(const Rect& whole) const {
    Rect part = whole;
    if (excess_of(whole) > 0) {
      part.width = std::max(static_cast<int>(whole.height * across / down), 1);
    } else {
      part.height = std::max(static_cast<int>(whole.width * down / across), 1);
    }
    part.x = (whole.width - part.width) / 2;
    part.y = (whole.height - part.height) / 2;
    return part;
  }

 private:
  [[nodiscard]] Wide excess_of(const Rect& whole) const {
    return (whole.width * down) - (whole.height * across);
  }
};

/// Gives the sides of one axis that are left to downstream what lies beyond its size, if it has
/// one.
void take_up(int& first, int& second, int size, int asked) {
  const int excess =
      asked == 0 ? 0 : std::max(size - std::max(first, 0) - std::max(second, 0) - asked, 0);
  const int first_share = second == Margins::kAsAsked ? excess / 2 : excess;
  second = second == Margins::kAsAsked ? excess - (first == Margins::kAsAsked ? first_share : 0)
                                       : second;
  first = first == Margins::kAsAsked ? first_share : first;
}

Rect inside(const Rect& whole, const Margins& margins) {
  return {whole.x + margins.left, whole.y + margins.top, whole.width - margins.left - margins.right,
          whole.height - margins.top - margins.bottom};
}

/// Drops the part of the picture that would lie past the output's right or bottom edge.
Placement cut_to(Placement placement, const Picture& out) {
  Rect& target = placement.target;
  const Rect turned = placement.turned_crop();
  const Margins past{.right = std::max(target.right() - out.width, 0),
                     .bottom = std::max(target.bottom() - out.height, 0)};
  const auto in_input = [](int pixels, int input, int output) {
    return ((pixels * input) + (output / 2)) / output;
  };
  const Margins unseen{.right = in_input(past.right, turned.width, target.width),
                       .bottom = in_input(past.bottom, turned.height, target.height)};
  placement.crop = inside(placement.crop, unseen.before(placement.orientation));
  target = inside(target, past);
  return placement;
}

}  // namespace

Margins Margins::before(Orientation turn) const {
  Margins margins = turn.transpose ? Margins{top, bottom, left, right} : *this;
  if (turn.reverse_columns) {
    std::swap(margins.left, margins.right);
  }
  if (turn.reverse_rows) {
    std::swap(margins.top, margins.bottom);
  }
  return margins;
}

bool Effect::crop_leaves_part_of(const Picture& in) const {
  const auto both = [](int one, int other) {
    return std::int64_t{std::max(one, 0)} + std::max(other, 0);
  };
  const Margins margins = crop.before(upright);
  return both(margins.left, margins.right) < in.width &&
         both(margins.top, margins.bottom) < in.height;
}

Rect Effect::crop_of(const Picture& in) const {
  const Rect seen = upright.turn(in.bounds(), in.width, in.height);
  if (!crop_leaves_part_of(in)) {
    throw Error(Error::Kind::bad_setting,
                "The crop leaves nothing of a " + std::to_string(seen.width) + "x" +
                    std::to_string(seen.height) + " frame: left=" + std::to_string(crop.left) +
                    " right=" + std::to_string(crop.right) + " top=" + std::to_string(crop.top) +
                    " bottom=" + std::to_string(crop.bottom));
  }
  const bool turns_after = orientation.transpose != upright.transpose;
  Margins margins = crop;
  take_up(margins.left, margins.right, seen.width, turns_after ? asked.height : asked.width);
  take_up(margins.top, margins.bottom, seen.height, turns_after ? asked.width : asked.height);
  return inside(in.bounds(), margins.before(upright));
}

AskedSize Effect::asked_by(const GstCaps* allowed, const Picture& in) const {
  const Rect size = Placement{crop_of(in), orientation}.turned_crop();
  const Margins sides = crop.before({.transpose = orientation.transpose != upright.transpose});
  const auto asked_of = [](const GstStructure* structure, const char* field, int pixels, int one,
                           int other) {
    const int nearest = nearest_allowed(structure, field, pixels);
    return std::min(one, other) == Margins::kAsAsked && nearest < pixels ? nearest : 0;
  };
  AskedSize first;
  for (guint index = 0; index < gst_caps_get_size(allowed); ++index) {
    const GstStructure* structure = gst_caps_get_structure(allowed, index);
    const AskedSize own{asked_of(structure, "width", size.width, sides.left, sides.right),
                        asked_of(structure, "height", size.height, sides.top, sides.bottom)};
    if (own == AskedSize{}) {
      return own;
    }
    first = index == 0 ? own : first;
  }
  return first;
}

Fraction Effect::pixel_shape(const VideoStream& in) const {
  const Fraction shape{std::max(in.info.par_n, 1), in.info.par_d};
  return orientation.transpose ? Fraction{shape.denominator, shape.numerator} : shape;
}

Placement Effect::place(const VideoStream& in, const VideoStream& out) const {
  const Rect untrimmed{0, 0, out.picture.width + trim.columns, out.picture.height + trim.rows};
  Placement placement{crop_of(in.picture), orientation, untrimmed};
  const Rect turned = placement.turned_crop();
  const Fraction out_pixel{std::max(out.info.par_n, 1), out.info.par_d};
  if (crops_to_fill) {
    const Rect kept = Proportions(untrimmed, out_pixel, pixel_shape(in)).middle_of(turned);
    const Margins around{kept.x, turned.width - kept.right(), kept.y,
                         turned.height - kept.bottom()};
    placement.crop = inside(placement.crop, around.before(orientation));
  } else if (const Proportions shape(turned, pixel_shape(in), out_pixel);
             adds_borders && !shape.nearly_fill(untrimmed)) {
    placement.target = shape.middle_of(untrimmed);
  }
  return cut_to(placement, out.picture);
}

}  // namespace cudafilters
