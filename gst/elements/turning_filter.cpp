#include "gst/elements/turning_filter.hpp"

#include <gst/video/navigation.h>

#include <utility>

#include "core/error.hpp"
#include "core/ops/operations.hpp"
#include "gst/elements/turned_caps.hpp"

namespace cudafilters {
namespace {

bool is_interlaced(const Filter::FrameInfo& frame) {
  const GstVideoInterlaceMode mode = frame.in.info.interlace_mode;
  return mode == GST_VIDEO_INTERLACE_MODE_MIXED
             ? GST_BUFFER_FLAG_IS_SET(frame.input, GST_VIDEO_BUFFER_FLAG_INTERLACED)
             : mode != GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
}

}  // namespace

Owned<GstCaps> TurningFilter::other_side(GstPadDirection /*side*/, const GstStructure* structure,
                                         const Effect& effect, Labels labels) const {
  return caps_of(possible_after_turn(structure, effect.orientation, labels));
}

Owned<GstEvent> TurningFilter::upstream_event(Owned<GstEvent> event, GstPad* sink_pad,
                                              const Effect& effect) const {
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
  const Orientation turn = effect.orientation;
  if (turn.transpose) {
    std::swap(x, y);
  }
  event.reset(gst_event_make_writable(event.release()));
  gst_navigation_event_set_coordinates(event.get(), turn.reverse_columns ? in.width - x : x,
                                       turn.reverse_rows ? in.height - y : y);
  return event;
}

std::vector<Filter::Output> TurningFilter::outputs(const Input& input) const {
  const Orientation turn = input.effect.orientation;
  std::vector<Output> outputs;
  const Output& output =
      outputs.emplace_back(possible_after_turn(input.structure, turn, Labels::any),
                           described_after_turn(input.structure, input.stream, turn));
  // The description completes a colorimetry that the input states in part.
  allow_also(output.required.get(), "colorimetry",
             gst_structure_get_value(output.preferred.get(), "colorimetry"));
  return outputs;
}

bool TurningFilter::keeps_pixels(const Picture& /*in*/, const Picture& /*out*/,
                                 const Effect& effect) const {
  return effect.orientation == Orientation{};
}

Operation TurningFilter::operation(const FrameInfo& frame) {
  const Orientation turn = frame.effect.orientation;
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

void TurningFilter::amend_flags(const FrameInfo& frame, GstBuffer* output) const {
  if (!is_interlaced(frame) || !frame.effect.orientation.reverse_rows ||
      frame.in.picture.height % 2 == 1) {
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
