#include "gst/metas/box_mover.hpp"

#include <algorithm>

#include "gst/metas/sightings.hpp"

namespace cudafilters {
namespace {

/// Of the widest filter, which is Lanczos, in samples.
constexpr int kWidestTaps = 3;
constexpr int kDemosaicingTaps = 2;

}  // namespace

BoxMover::BoxMover(const VideoStream& in, const VideoStream& out, const Effect& effect,
                   const Bending& bending, bool interlaced)
    : in_(in),
      out_(out),
      bending_(bending),
      placement_(effect.place(in, out)),
      changes_colours_(effect.changes_colours),
      interlaced_(interlaced),
      moves_pixels_(bends() || placement_.crop != in.picture.bounds() ||
                    placement_.moves_pixels() || placement_.target != out.picture.bounds()) {}

std::optional<Rect> BoxMover::move(const Box& box) const {
  const auto& [crop, orientation, target] = placement_;
  const Rect clipped = box.within(crop);
  if ((clipped.width == 0 && box.width > 0) || (clipped.height == 0 && box.height > 0)) {
    return std::nullopt;
  }
  if (bends()) {
    return bending_(clipped);
  }
  const Rect turned = orientation.turn(clipped, crop.width, crop.height);
  const Rect whole = placement_.turned_crop();
  const int first_column = turned.x * target.width / whole.width;
  const int first_row = turned.y * target.height / whole.height;
  return Rect{target.x + first_column, target.y + first_row,
              divide_up(turned.right() * target.width, whole.width) - first_column,
              divide_up(turned.bottom() * target.height, whole.height) - first_row};
}

std::optional<Outline> BoxMover::move(const Outline& outline) const {
  const auto& [crop, orientation, target] = placement_;
  const Rect whole = placement_.turned_crop();
  const auto is_whole = [this](const Box& box) {
    return Box::of(shared_part(box.within(in_.picture.bounds()), placement_.crop)) == box;
  };
  const bool keeps_shape = outline.angle != 0 && !bends() &&
                           target.width * whole.height == target.height * whole.width &&
                           is_whole(outline.box) && is_whole(outline.bounds());
  const std::optional<Rect> moved = move(keeps_shape ? outline.box : outline.bounds());
  if (!moved) {
    return std::nullopt;
  }
  const bool mirrors =
      (orientation.reverse_columns != orientation.reverse_rows) != orientation.transpose;
  const float angle = mirrors ? -outline.angle : outline.angle;
  return Outline{Box::of(*moved), keeps_shape ? angle : 0};
}

Rect BoxMover::spread(const Rect& pixels) const {
  const bool is_exact = keeps_chroma_blocks();
  const Rect read =
      shared_part(is_exact ? pixels : with_shared_chroma(pixels, *in_.picture.format, interlaced_),
                  placement_.crop);
  if (is_empty(read)) {
    return {};
  }
  const Box box = Box::of(read);
  return move(is_exact ? box : box.grown(taps_reach(false), taps_reach(true))).value_or(Rect{});
}

/// Whether each sample only moves, and stays with the same neighbours.
bool BoxMover::keeps_chroma_blocks() const {
  const Rect whole = in_.picture.bounds();
  const Format& format = *in_.picture.format;
  return !changes_colours_ && !bends() && &format == out_.picture.format &&
         placement_.crop == whole && !placement_.scales() &&
         (!moves_pixels_ || with_shared_chroma(whole, format, interlaced_) == whole) &&
         (!placement_.orientation.transpose || format.chroma.x == format.chroma.y);
}

int BoxMover::taps_reach(bool down) const {
  if (bends()) {
    return 0;  // A bending counts its own taps.
  }
  if (in_.bayer) {
    return kDemosaicingTaps;
  }
  const Picture& in = in_.picture;
  const Picture& out = out_.picture;
  const bool lands_down = down != placement_.orientation.transpose;
  const int from = down ? placement_.crop.height : placement_.crop.width;
  const int to = lands_down ? placement_.target.height : placement_.target.width;
  const int in_spacing = 1 << (down ? in.format->chroma.y : in.format->chroma.x);
  const int out_spacing = 1 << (lands_down ? out.format->chroma.y : out.format->chroma.x);
  const int fields = down && interlaced_ ? 2 : 1;
  const int spacing = fields * std::max(in_spacing, divide_up(out_spacing * from, to));
  if (from != to) {
    return kWidestTaps * spacing;
  }
  const bool moves_chroma = moves_pixels_ || in.format != out.format ||
                            in.siting.cosited_x != out.siting.cosited_x ||
                            in.siting.cosited_y != out.siting.cosited_y;
  return moves_chroma && spacing > fields ? spacing : 0;
}

}  // namespace cudafilters
