/**
 * SECTION:element-cudavideodeinterlace
 * @title: cudavideodeinterlace
 *
 * Makes progressive frames of interlaced video, going by the motion between the fields before and
 * after. Progressive video passes through. It takes the place of `deinterlace`.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc pattern=ball ! interlace ! cudavideodeinterlace ! videoconvert !
 * autovideosink
 * ]|
 *
 * Since: 0.2
 */
#include <array>
#include <vector>

#include "core/ops/flip.hpp"
#include "gst/base/filter.hpp"
#include "gst/elements/deinterlace/field_backlog.hpp"
#include "gst/elements/deinterlace/field_caps.hpp"
#include "gst/elements/elements.hpp"

namespace cudafilters {
namespace {

enum class FieldsGiven { all, first };
enum class DeinterlaceMode { automatic, interlaced };

struct DeinterlaceSettings {
  FieldsGiven fields = FieldsGiven::all;
  DeinterlaceMode mode = DeinterlaceMode::automatic;
  FieldOrder field_order = FieldOrder::automatic;
};
using DeinterlaceRow = Property<DeinterlaceSettings>;

constexpr std::array<GEnumValue, 3> kFieldsGiven{
    choice(FieldsGiven::all, "all", "A frame for each field, at twice the rate"),
    choice(FieldsGiven::first, "first", "A frame for the first field of each frame")};
constexpr std::array<GEnumValue, 3> kDeinterlaceModes{
    choice(DeinterlaceMode::automatic, "auto", "Those that the caps and flags call interlaced"),
    choice(DeinterlaceMode::interlaced, "interlaced", "All, for mislabeled video")};
constexpr std::array<GEnumValue, 4> kFieldOrders{
    choice(FieldOrder::automatic, "auto", "As the caps say, or else each buffer"),
    choice(FieldOrder::top, "top", "Top field first"),
    choice(FieldOrder::bottom, "bottom", "Bottom field first")};

constexpr std::array kDeinterlaceProperties{
    DeinterlaceRow::of<&DeinterlaceSettings::fields>({.name = "fields",
                                                      .nick = "Fields",
                                                      .blurb = "Which fields become frames",
                                                      .type_name = "GstCudaVideoDeinterlaceFields",
                                                      .values = kFieldsGiven.data(),
                                                      .flags = kSetAnyTime}),
    DeinterlaceRow::of<&DeinterlaceSettings::mode>({.name = "mode",
                                                    .nick = "Mode",
                                                    .blurb = "Which frames to deinterlace",
                                                    .type_name = "GstCudaVideoDeinterlaceMode",
                                                    .values = kDeinterlaceModes.data(),
                                                    .flags = kSetAnyTime}),
    DeinterlaceRow::of<&DeinterlaceSettings::field_order>(
        {.name = "field-order",
         .nick = "Field order",
         .blurb = "Which field of a frame is the earlier",
         .type_name = "GstCudaVideoDeinterlaceFieldOrder",
         .values = kFieldOrders.data(),
         .flags = kSetAnyTime}),
};

bool has_fields(const VideoStream& in, const Effect& effect) {
  return effect.fields.ignores_labels || GST_VIDEO_INFO_IS_INTERLACED(&in.info);
}

class Deinterlacer final : public Filter,
                           public PropertyTable<DeinterlaceSettings, kDeinterlaceProperties> {
 public:
  [[nodiscard]] Effect effect() const override {
    const DeinterlaceSettings settings = wanted();
    return {.changes_colours = false,
            .fields = {.doubles_rate = settings.fields == FieldsGiven::all,
                       .ignores_labels = settings.mode == DeinterlaceMode::interlaced}};
  }

  [[nodiscard]] Owned<GstCaps> other_side(GstPadDirection side, const GstStructure* structure,
                                          const Effect& effect, Labels /*labels*/) const override {
    return side == GST_PAD_SINK ? deinterlacer_outputs(structure, effect.fields)
                                : deinterlacer_inputs(structure, effect.fields);
  }

  [[nodiscard]] std::vector<Output> outputs(const Input& input) const override {
    std::vector<Output> outputs;
    outputs.emplace_back(has_fields(input.stream, input.effect)
                             ? deinterlaced(input.structure, input.effect.fields)
                             : copy_of(input.structure));
    return outputs;
  }

  [[nodiscard]] bool keeps_pixels(const VideoStream& in, const VideoStream& /*out*/,
                                  const Effect& effect) const override {
    return !has_fields(in, effect);
  }

  /// For progressive frames that only change their memory.
  Operation operation(const FrameInfo& frame) override { return copy_operation(frame.in.picture); }

  [[nodiscard]] Backlog* backlog() override { return &backlog_; }

 private:
  FieldBacklog backlog_{[this] { return wanted().field_order; }};
};

constexpr FilterClass kDeinterlacer{
    .type_name = "GstCudaVideoDeinterlace",
    .long_name = "CUDA video deinterlacer",
    .classification = "Filter/Effect/Video/Deinterlace/Hardware",
    .description = "Makes progressive frames of interlaced video",
    .input_caps = caps_with_fields,
};

}  // namespace

GType register_deinterlace() {
  return register_filter<Deinterlacer>(kDeinterlacer);
}

}  // namespace cudafilters
