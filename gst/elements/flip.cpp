/**
 * SECTION:element-cudaflip
 * @title: cudaflip
 *
 * Flips and rotates video, in any of the eight orientations or as the stream's
 * `image-orientation` tag says. It takes the place of videoflip.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! cudaflip video-direction=90r ! videoconvert ! autovideosink
 * ]|
 *
 * Since: 0.1
 */
#include <array>

#include "gst/base/properties.hpp"
#include "gst/base/turning_filter.hpp"
#include "gst/elements/elements.hpp"

namespace cudafilters {
namespace {

enum Property : guint { kDirection = Backend::kFirstOwnProperty, kMethod };

class Flip final : public TurningFilter {
 public:
  Flip() : TurningFilter(GST_VIDEO_ORIENTATION_IDENTITY) {}

  const char* set_property(guint id, const GValue* value) override {
    if (!direction().set(value)) {
      return nullptr;
    }
    return id == kMethod ? "video-direction" : "method";
  }

  void get_property(guint /*id*/, GValue* value) const override { direction().get(value); }
};

void install_properties(GObjectClass* object_class) {
  static constexpr std::array<GEnumValue, GST_VIDEO_ORIENTATION_AUTO + 2> kMethods{{
      {GST_VIDEO_ORIENTATION_IDENTITY, "As video-direction=identity", "none"},
      {GST_VIDEO_ORIENTATION_90R, "As video-direction=90r", "clockwise"},
      {GST_VIDEO_ORIENTATION_180, "As video-direction=180", "rotate-180"},
      {GST_VIDEO_ORIENTATION_90L, "As video-direction=90l", "counterclockwise"},
      {GST_VIDEO_ORIENTATION_HORIZ, "As video-direction=horiz", "horizontal-flip"},
      {GST_VIDEO_ORIENTATION_VERT, "As video-direction=vert", "vertical-flip"},
      {GST_VIDEO_ORIENTATION_UL_LR, "As video-direction=ul-lr", "upper-left-diagonal"},
      {GST_VIDEO_ORIENTATION_UR_LL, "As video-direction=ur-ll", "upper-right-diagonal"},
      {GST_VIDEO_ORIENTATION_AUTO, "As video-direction=auto", "automatic"},
  }};
  g_object_class_override_property(object_class, kDirection, "video-direction");
  g_object_class_install_property(
      object_class, kMethod,
      g_param_spec_enum("method", "Method", "video-direction, under videoflip's older names",
                        register_enum("GstCudaFlipMethod", kMethods.data()),
                        GST_VIDEO_ORIENTATION_IDENTITY, kControllable));
}

constexpr FilterClass kFlip{
    .type_name = "GstCudaFlip",
    .long_name = "CUDA video flipper",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Flips and rotates video",
    .create = make_filter<Flip>,
    .install_properties = install_properties,
};

}  // namespace

GType register_flip() {
  return with_video_direction(register_filter_type(kFlip));
}

}  // namespace cudafilters
