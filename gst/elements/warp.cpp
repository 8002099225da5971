/**
 * SECTION:element-cudawarp
 * @title: cudawarp
 *
 * Levels a tilted camera, or squares a board or a screen by its four corners.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 v4l2src ! cudawarp angle=-3.5 crop-to-fill=true ! cudavideoconvert ! autovideosink
 * ]|
 *
 * Since: 0.2
 */
#include <array>
#include <cstdint>
#include <optional>

#include "core/ops/perspective.hpp"
#include "gst/base/warping_filter.hpp"
#include "gst/elements/elements.hpp"

namespace cudafilters {
namespace {

struct WarpSettings : PerspectiveSettings {
  OptionalText corners_text;
  std::optional<Error> corners_fault;  ///< Then `corners` are the last good ones.
  std::uint32_t border_argb = 0xff000000;
};
using WarpRow = Property<WarpSettings>;

constexpr std::array kWarpProperties{
    WarpRow::of<&WarpSettings::angle>(
        {"angle", "Angle", "Degrees clockwise about the center", -360, 360}),
    WarpRow::of<&WarpSettings::zoom>({"zoom", "Zoom", "Enlarges about the center", 0.1, 10}),
    WarpRow::of<&WarpSettings::crops_to_fill>(
        {"crop-to-fill", "Crop to fill", "Zoom in further, until no border shows"}),
    WarpRow::of<&WarpSettings::corners_text>(
        {"corners", "Corners",
         "x,y;x,y;x,y;x,y: the points that become top left, top right, bottom right and bottom "
         "left"}),
    WarpRow::of<&WarpSettings::border_argb>(
        {"border-color", "Border color", "Of what the camera did not see, as 0xAARRGGBB"}),
};

class Straighten final : public WarpingFilter<WarpSettings, kWarpProperties> {
  const char* after_setting(std::string_view name, WarpSettings& wanted) override {
    if (name == "corners") {
      wanted.corners_fault =
          fault_of([&] { wanted.corners = read_corners(wanted.corners_text.value_or("")); });
    }
    return nullptr;
  }

  void adopt(WarpSettings& next) override { complain_of(next.corners_fault); }

  [[nodiscard]] bool is_neutral() const override { return !settings().moves_pixels(); }

  Operation plan(const FrameInfo& frame) override {
    if (frame.interlaced) {
      refuse_input("An interlaced frame cannot be warped: put cudavideodeinterlace first");
    }
    const GstVideoInfo& info = frame.in.info;
    const double pixel_shape = info.par_n > 0 ? static_cast<double>(info.par_n) / info.par_d : 1;
    return warp(perspective(frame.in.picture, pixel_shape, settings()), settings().border_argb);
  }
};

constexpr FilterClass kWarp{
    .type_name = "GstCudaWarp",
    .long_name = "CUDA rotation and perspective",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Turns a picture by any angle, zooms, and squares four corners",
};

}  // namespace

GType register_warp() {
  return register_filter<Straighten>(kWarp);
}

}  // namespace cudafilters
