#include "gst/base/effect.hpp"

#include <algorithm>
#include <cstdint>
#include <string>

#include "core/error.hpp"

namespace cudafilters {
namespace {

/// Sizes times two aspect ratios take up to 92 bits.
using Wide = __int128_t;

/// The largest centred part of `out` that shows `width` by `height` pixels in their own shape.
Rect letterboxed(int width, int height, Fraction pixel, const VideoStream& out) {
  const Rect whole = out.picture.bounds();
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

}  // namespace

Rect Effect::crop_of(const Picture& in) const {
  if (std::int64_t{crop.left} + crop.right >= in.width ||
      std::int64_t{crop.top} + crop.bottom >= in.height) {
    throw Error(Error::Kind::bad_setting,
                "The crop leaves nothing of a " + std::to_string(in.width) + "x" +
                    std::to_string(in.height) + " frame: left=" + std::to_string(crop.left) +
                    " right=" + std::to_string(crop.right) + " top=" + std::to_string(crop.top) +
                    " bottom=" + std::to_string(crop.bottom));
  }
  return {crop.left, crop.top, in.width - crop.left - crop.right,
          in.height - crop.top - crop.bottom};
}

Fraction Effect::pixel_shape(const VideoStream& in) const {
  const Fraction shape{std::max(in.info.par_n, 1), in.info.par_d};
  return orientation.transpose ? Fraction{shape.denominator, shape.numerator} : shape;
}

Placement Effect::place(const VideoStream& in, const VideoStream& out) const {
  Placement placement{crop_of(in.picture), orientation, out.picture.bounds()};
  if (adds_borders) {
    const Rect turned = placement.turned_crop();
    placement.target = letterboxed(turned.width, turned.height, pixel_shape(in), out);
  }
  return placement;
}

}  // namespace cudafilters
