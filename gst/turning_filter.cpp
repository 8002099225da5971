#include "gst/turning_filter.hpp"

#include <gst/video/navigation.h>

#include <utility>

#include "core/error.hpp"
#include "core/operations.hpp"

namespace cudafilters {
namespace {

void swap_size(GstStructure* structure) {
  const Owned<GstStructure> before = copy_of(structure);
  for (const auto& [from, to] : {std::pair{"width", "height"}, std::pair{"height", "width"}}) {
    if (const GValue* value = gst_structure_get_value(before.get(), from)) {
      gst_structure_set_value(structure, to, value);
    } else {
      gst_structure_remove_field(structure, to);
    }
  }
  int across = 0;
  int down = 0;
  if (gst_structure_get_fraction(structure, "pixel-aspect-ratio", &across, &down) != FALSE &&
      across > 0) {
    gst_structure_set(structure, "pixel-aspect-ratio", GST_TYPE_FRACTION, down, across, nullptr);
  } else {
    gst_structure_remove_field(structure, "pixel-aspect-ratio");
  }
}

/// Reversing an even number of rows puts each field on the other one's rows. A height that is not
/// fixed is taken to be even.
void reverse_field_order(GstStructure* structure) {
  int height = 0;
  gst_structure_get_int(structure, "height", &height);
  const gchar* name = gst_structure_get_string(structure, "field-order");
  if (name == nullptr) {
    gst_structure_remove_field(structure, "field-order");
    return;
  }
  const GstVideoFieldOrder order = gst_video_field_order_from_string(name);
  if (height % 2 == 0 && order != GST_VIDEO_FIELD_ORDER_UNKNOWN) {
    gst_structure_set(
        structure, "field-order", G_TYPE_STRING,
        order == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST ? "bottom-field-first" : "top-field-first",
        nullptr);
  }
}

Owned<GstStructure> turned(const GstStructure* structure, Orientation orientation) {
  Owned<GstStructure> other = copy_of(structure);
  if (orientation.transpose) {
    swap_size(other.get());
  } else if (orientation.reverse_rows) {
    reverse_field_order(other.get());
  }
  return other;
}

bool is_interlaced(const Filter::FrameInfo& frame) {
  const GstVideoInterlaceMode mode = frame.in.info.interlace_mode;
  return mode == GST_VIDEO_INTERLACE_MODE_MIXED
             ? GST_BUFFER_FLAG_IS_SET(frame.input, GST_VIDEO_BUFFER_FLAG_INTERLACED)
             : mode != GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
}

}  // namespace

Orientation TurningFilter::orientation() const {
  const std::scoped_lock lock(mutex_);
  return orientation_;
}

bool TurningFilter::turn_to(Orientation orientation) {
  const std::scoped_lock lock(mutex_);
  return std::exchange(orientation_, orientation) != orientation;
}

Owned<GstCaps> TurningFilter::other_side(GstPadDirection /*side*/, const GstStructure* structure,
                                         const Effect& effect) const {
  return caps_of(turned(structure, effect.orientation));
}

Owned<GstEvent> TurningFilter::upstream_event(Owned<GstEvent> event, GstPad* sink_pad) const {
  double x = 0;
  double y = 0;
  if (GST_EVENT_TYPE(event.get()) != GST_EVENT_NAVIGATION ||
      gst_navigation_event_get_coordinates(event.get(), &x, &y) == FALSE) {
    return event;
  }
  const Owned<GstCaps> caps(gst_pad_get_current_caps(sink_pad));
  if (!caps) {
    return event;
  }
  const Picture in = VideoStream::from_caps(caps.get()).picture;
  const Orientation turn = orientation();
  if (turn.transpose) {
    std::swap(x, y);
  }
  event.reset(gst_event_make_writable(event.release()));
  gst_navigation_event_set_coordinates(event.get(), turn.reverse_columns ? in.width - x : x,
                                       turn.reverse_rows ? in.height - y : y);
  return event;
}

std::vector<Owned<GstStructure>> TurningFilter::outputs(const GstStructure* structure,
                                                        const VideoStream& in) const {
  std::vector<Owned<GstStructure>> outputs;
  // Stated, because the default goes by the height, which may change.
  outputs.push_back(turned(structure, orientation()));
  set_colorimetry(outputs.back().get(), in.info.colorimetry);
  outputs.push_back(turned(structure, orientation()));
  return outputs;
}

bool TurningFilter::keeps_pixels(const Picture& /*in*/, const Picture& /*out*/) const {
  return orientation() == Orientation{};
}

Operation TurningFilter::operation(const FrameInfo& frame) {
  const Orientation turn = orientation();
  const Picture& in = frame.in.picture;
  if (is_interlaced(frame) && turn.transpose) {
    throw Error(Error::Kind::bad_input,
                "Interlaced video cannot be turned on its side: deinterlace first");
  }
  if (is_interlaced(frame) && turn.reverse_rows && in.format->chroma.y == 1 && in.height % 4 != 0) {
    throw Error(Error::Kind::bad_input,
                "Interlaced 4:2:0 video cannot be turned upside down unless its height is "
                "divisible by 4: deinterlace first");
  }
  return flip_operation(in, turn);
}

Effect TurningFilter::effect() const {
  return {.orientation = orientation(), .changes_colours = false};
}

void TurningFilter::amend_flags(const FrameInfo& frame, GstBuffer* output) const {
  if (!is_interlaced(frame) || !orientation().reverse_rows || frame.in.picture.height % 2 == 1) {
    return;
  }
  const GstVideoFieldOrder order = GST_VIDEO_INFO_FIELD_ORDER(&frame.in.info);
  const bool top_was_first = order == GST_VIDEO_FIELD_ORDER_UNKNOWN
                                 ? GST_BUFFER_FLAG_IS_SET(frame.input, GST_VIDEO_BUFFER_FLAG_TFF)
                                 : order == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
  if (top_was_first) {
    GST_BUFFER_FLAG_UNSET(output, GST_VIDEO_BUFFER_FLAG_TFF);
  } else {
    GST_BUFFER_FLAG_SET(output, GST_VIDEO_BUFFER_FLAG_TFF);
  }
}

}  // namespace cudafilters
