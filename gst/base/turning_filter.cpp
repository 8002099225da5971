#include "gst/base/turning_filter.hpp"

#include "core/error.hpp"
#include "core/ops/flip.hpp"
#include "gst/caps/turned_caps.hpp"

namespace cudafilters {

/// Tags come after the caps.
std::optional<Effect> TurningFilter::foreseen_effect() const {
  if (!direction_.is_automatic()) {
    return std::nullopt;
  }
  const Orientation other{.transpose = !direction_.turns().upright.transpose};
  return effect_of({.done = other, .upright = other});
}

std::optional<Effect> TurningFilter::announced_effect(GstPad* sink_pad) const {
  const std::optional<VideoDirection::Turns> turns = direction_.announced_turns(sink_pad);
  return turns ? std::optional(effect_of(*turns)) : std::nullopt;
}

bool TurningFilter::apply_changes(GstPad* source_pad) {
  for (Owned<GstEvent>& tags : direction_.corrected_tags()) {
    gst_pad_push_event(source_pad, tags.release());
  }
  return false;
}

Owned<GstCaps> TurningFilter::other_side(GstPadDirection /*side*/, const GstStructure* structure,
                                         const Effect& effect, Labels labels) const {
  return caps_of(possible_after_turn(structure, effect.orientation, labels));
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

bool TurningFilter::keeps_pixels(const VideoStream& /*in*/, const VideoStream& /*out*/,
                                 const Effect& effect) const {
  return effect.orientation == Orientation{};
}

void TurningFilter::refuse_sideways_fields(const FrameInfo& frame) {
  if (frame.interlaced && frame.placement.orientation.transpose) {
    refuse_input("Interlaced video cannot be turned on its side: put cudavideodeinterlace first");
  }
}

Operation TurningFilter::operation(const FrameInfo& frame) {
  const Orientation turn = frame.placement.orientation;
  const Picture& in = frame.in.picture;
  refuse_sideways_fields(frame);
  if (frame.interlaced && turn.reverse_rows && in.format->chroma.y == 1 && in.height % 4 != 0) {
    throw Error(Error::Kind::bad_input,
                "Interlaced 4:2:0 video cannot be turned upside down unless its height is "
                "divisible by 4: put cudavideodeinterlace first");
  }
  return flip_operation(in, turn);
}

void TurningFilter::before_push(const FrameInfo& frame, GstBuffer* output) {
  if (!frame.interlaced || !frame.placement.swaps_fields()) {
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
