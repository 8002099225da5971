#include "core/ops/demosaic.hpp"

#include <string>
#include <utility>

#include "core/error.hpp"

namespace cudafilters {

Operation demosaic_operation(const Picture& in, const Bayer& bayer, const Picture& out,
                             const DemosaicSettings& settings) {
  if (settings.black_level >= bayer.max()) {
    throw Error(Error::Kind::bad_setting, "black-level is " + std::to_string(settings.black_level) +
                                              ", and must be below " + std::to_string(bayer.max()) +
                                              ", the largest " + std::to_string(bayer.depth) +
                                              "-bit sample");
  }
  Mosaic step{.in = in.format->layout(),
              .out = out.format->layout(),
              .width = in.width,
              .height = in.height,
              .starts_with_green = bayer.red_column != bayer.red_row,
              .method = settings.method,
              .transfer = settings.transfer,
              .black = static_cast<float>(settings.black_level),
              .out_black = static_cast<float>(out.levels().black),
              .out_span = static_cast<float>(out.levels().luma_span)};
  step.in.components[0].max = bayer.max();
  if (bayer.red_row == 1) {
    std::swap(step.out.components[0], step.out.components[2]);
  }
  const auto per_count = [&](double gain) {
    return static_cast<float>(gain / (bayer.max() - settings.black_level));
  };
  const float green = per_count(settings.green_gain);
  step.gains = {{{green, green}, {green, green}}};
  step.gains[bayer.red_row][bayer.red_column] = per_count(settings.red_gain);
  step.gains[1 - bayer.red_row][1 - bayer.red_column] = per_count(settings.blue_gain);

  const auto reads = [in](int plane, const Rect& area) {
    const Span rows =
        Span{area.y - Mosaic::kReach, area.bottom() + Mosaic::kReach}.within({0, in.height});
    return in.bytes_of(plane, {0, rows.begin, in.width, rows.size()});
  };
  return whole_picture(step, in, 1, reads, out);
}

}  // namespace cudafilters
