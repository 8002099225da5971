#include "gst/caps/effect.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "core/error.hpp"

namespace cudafilters {
namespace {

/// Sizes times two aspect ratios take up to 92 bits.
using Wide = __int128_t;

/// The largest centred part of `whole` that shows `width` by `height` pixels in their own shape.
Rect letterboxed(int width, int height, Fraction pixel, const Rect& whole, const VideoStream& out) {
  // The picture's width over its height, in output pixels.
  const Wide across = Wide{width} * pixel.numerator * out.info.par_d;
  const Wide down = Wide{height} * pixel.denominator * out.info.par_n;
  const Wide excess = (whole.width * down) - (whole.height * across);
  if (std::max(excess, -excess) < std::max(across, down)) {
    return whole;  // One side is less than a pixel off.
  }
  Rect picture = whole;
  if (excess > 0) {
    picture.width = std::max(static_cast<int>(whole.height * across / down), 1);
  } else {
    picture.height = std::max(static_cast<int>(whole.width * down / across), 1);
  }
  picture.x = (whole.width - picture.width) / 2;
  picture.y = (whole.height - picture.height) / 2;
  return picture;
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
  const Margins margins = crop.before(upright);
  return std::int64_t{margins.left} + margins.right < in.width &&
         std::int64_t{margins.top} + margins.bottom < in.height;
}

Rect Effect::crop_of(const Picture& in) const {
  if (!crop_leaves_part_of(in)) {
    const Rect seen = upright.turn(in.bounds(), in.width, in.height);
    throw Error(Error::Kind::bad_setting,
                "The crop leaves nothing of a " + std::to_string(seen.width) + "x" +
                    std::to_string(seen.height) + " frame: left=" + std::to_string(crop.left) +
                    " right=" + std::to_string(crop.right) + " top=" + std::to_string(crop.top) +
                    " bottom=" + std::to_string(crop.bottom));
  }
  return inside(in.bounds(), crop.before(upright));
}

Fraction Effect::pixel_shape(const VideoStream& in) const {
  const Fraction shape{std::max(in.info.par_n, 1), in.info.par_d};
  return orientation.transpose ? Fraction{shape.denominator, shape.numerator} : shape;
}

Placement Effect::place(const VideoStream& in, const VideoStream& out) const {
  const Rect untrimmed{0, 0, out.picture.width + trim.columns, out.picture.height + trim.rows};
  Placement placement{crop_of(in.picture), orientation, untrimmed};
  if (adds_borders) {
    const Rect turned = placement.turned_crop();
    placement.target = letterboxed(turned.width, turned.height, pixel_shape(in), untrimmed, out);
  }
  return cut_to(placement, out.picture);
}

}  // namespace cudafilters
