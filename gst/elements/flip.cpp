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
#include <string_view>

#include "gst/base/turning_filter.hpp"
#include "gst/elements/elements.hpp"

namespace cudafilters {
namespace {

struct FlipSettings {
  VideoDirection::Method direction = GST_VIDEO_ORIENTATION_IDENTITY;
};
using FlipRow = Property<FlipSettings>;

constexpr std::array<GEnumValue, GST_VIDEO_ORIENTATION_AUTO + 2> kFlipMethods{
    choice(GST_VIDEO_ORIENTATION_IDENTITY, "none", "As video-direction=identity"),
    choice(GST_VIDEO_ORIENTATION_90R, "clockwise", "As video-direction=90r"),
    choice(GST_VIDEO_ORIENTATION_180, "rotate-180", "As video-direction=180"),
    choice(GST_VIDEO_ORIENTATION_90L, "counterclockwise", "As video-direction=90l"),
    choice(GST_VIDEO_ORIENTATION_HORIZ, "horizontal-flip", "As video-direction=horiz"),
    choice(GST_VIDEO_ORIENTATION_VERT, "vertical-flip", "As video-direction=vert"),
    choice(GST_VIDEO_ORIENTATION_UL_LR, "upper-left-diagonal", "As video-direction=ul-lr"),
    choice(GST_VIDEO_ORIENTATION_UR_LL, "upper-right-diagonal", "As video-direction=ur-ll"),
    choice(GST_VIDEO_ORIENTATION_AUTO, "automatic", "As video-direction=auto")};

constexpr std::array kFlipProperties{
    FlipRow::of<&FlipSettings::direction>(kDirectionProperty),
    FlipRow::of<&FlipSettings::direction>(
        {.name = "method",
         .nick = "Method",
         .blurb = "video-direction, under videoflip's older names",
         .type_name = "GstCudaFlipMethod",
         .values = kFlipMethods.data()}),
};

class Flip final : public TurningFilter, public PropertyTable<FlipSettings, kFlipProperties> {
 public:
  Flip() : TurningFilter(FlipSettings{}.direction) {}

 private:
  const char* after_setting(std::string_view name, FlipSettings& settings) override {
    if (!direction().set(settings.direction)) {
      return nullptr;
    }
    return name == "method" ? "video-direction" : "method";
  }
};

constexpr FilterClass kFlip{
    .type_name = "GstCudaFlip",
    .long_name = "CUDA video flipper",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Flips and rotates video",
};

}  // namespace

GType register_flip() {
  return with_video_direction(register_filter<Flip>(kFlip));
}

}  // namespace cudafilters
