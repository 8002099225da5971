#include "core/ops/decode_jpeg.hpp"

#include <utility>

namespace cudafilters {

Operation decode_jpeg_operation(DecodeJpeg step) {
  const Picture out{step.jpeg.format, step.jpeg.width, step.jpeg.height};
  Pass pass{.step = std::move(step),
            .output = {{Use::output}, first_planes(out.format->plane_count()), same_pixels_of(out)},
            .target = out.bounds(),
            .cuts = {.unit = out.height}};  // A decoder cannot make a band alone.
  return {.output = out.geometry(),
          .passes = {std::move(pass)},
          .runs_alone = true,
          .may_wake_late = true};
}

}  // namespace cudafilters
