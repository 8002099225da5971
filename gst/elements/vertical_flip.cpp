/**
 * SECTION:element-cudavflip
 * @title: cudavflip
 *
 * Flips video top to bottom. It is cudaflip, fixed at `vert`.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! cudavflip ! videoconvert ! autovideosink
 * ]|
 *
 * Since: 0.1
 */
#include "gst/base/turning_filter.hpp"
#include "gst/elements/elements.hpp"

namespace cudafilters {
namespace {

class VerticalFlip final : public TurningFilter {
 public:
  VerticalFlip() : TurningFilter(GST_VIDEO_ORIENTATION_VERT) {}
};

constexpr FilterClass kVerticalFlip{
    .type_name = "GstCudaVFlip",
    .long_name = "CUDA vertical video flipper",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Flips video top to bottom",
};

}  // namespace

GType register_vertical_flip() {
  return register_filter<VerticalFlip>(kVerticalFlip);
}

}  // namespace cudafilters
