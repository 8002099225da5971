/**
 * SECTION:element-cudainvert
 * @title: cudainvert
 *
 * Makes a negative, in the stream's own format and range. Alpha is kept.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! cudainvert ! videoconvert ! autovideosink
 * ]|
 *
 * Since: 0.1
 */
#include "core/ops/invert.hpp"
#include "gst/base/filter.hpp"
#include "gst/elements/elements.hpp"

namespace cudafilters {
namespace {

class Invert final : public Filter {
 public:
  Operation operation(const FrameInfo& frame) override {
    return invert_operation(frame.in.picture);
  }
};

constexpr FilterClass kInvert{
    .type_name = "GstCudaInvert",
    .long_name = "CUDA video inverter",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Makes a negative of video",
};

}  // namespace

GType register_invert() {
  return register_filter<Invert>(kInvert);
}

}  // namespace cudafilters
