#include "core/ops/blur.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "core/colour/matrix.hpp"
#include "core/image/box.hpp"
#include "core/ops/blur_weights.hpp"

namespace cudafilters {
namespace {

constexpr double kLargestSigma = 1024;
/// With smaller cells, both backends are quicker without a grid.
constexpr int kLeastCell = 3;

/// With 4 cells to a sigma, no picture is off by more than 0.45/255 of its range, and rounding
/// takes half a level. Sharpening multiplies that error.
double cells_in_sigma(const Blur& step) {
  return step.mode == BlurMode::sharpen ? 4.0 * std::max(step.amount, 1.0F) : 4;
}

Blur::Kernels append_kernels(const Blur& step, const Component& component, double sigma,
                             Tables& tables) {
  const auto append = [&](int shift, int size, int fields) {
    const double own = sigma / (1 << shift) / fields;
    if (3 * sigma > Blur::kMostRadius || sigma > kLeastCell * cells_in_sigma(step)) {
      const int cell =
          std::clamp(static_cast<int>(own / cells_in_sigma(step)), 1, CellAxis::kLargestSmoothCell);
      return append_coarse_kernel(own, size, fields, cell, tables);
    }
    const int bits = step.max == 255 ? Blur::kByteWeightBits : std::numeric_limits<float>::digits;
    return append_kernel(own, size, fields, bits, tables);
  };
  return {append(component.shift_x, component.columns(step.width), 1),
          append(component.shift_y, component.rows(step.height), step.fields)};
}

/// A sum goes from the outside in, so its additions are of under half of it on average.
float opaque_slack_for(const Blur::Kernels& kernels) {
  constexpr int kOtherRoundings = 12;
  const int roundings = ((kernels.across.radius + kernels.down.radius) / 2) + kOtherRoundings;
  return static_cast<float>(roundings) * std::numeric_limits<float>::epsilon() / 2;
}

Blur::Kernels coarse_blocks(int block_size, const Component& component) {
  return {{.cell = block_size >> component.shift_x}, {.cell = block_size >> component.shift_y}};
}

Rect bounds_of_region(const Picture& picture, BlurRegion region, std::span<const Rect> boxes) {
  if (region != BlurRegion::inside) {
    return picture.bounds();
  }
  // Four rows share their chroma when they are interlaced.
  return in_whole_blocks(std::accumulate(boxes.begin(), boxes.end(), Rect{}, joined), 2, 4);
}

Layout in_whole_words(Format format) {
  if (format.depth > 8 && format.storage != Storage::packed_32) {
    format.depth = 16;
  }
  return format.layout();
}

/// The rows of a component that these draw on.
Span rows_read(const Blur& step, const Component& component, Span rows) {
  const int size = component.rows(step.height);
  if (step.is_coarse()) {
    return step.cells_down(component).reach(rows);
  }
  const int reach = step.kernels_for(component).down.radius * step.fields;
  return Span{rows.begin - reach, rows.end + reach}.within({0, size});
}

Footprint footprint_of(const Blur& step, const Picture& picture) {
  return [step, picture](int plane, const Rect& area) {
    const Rect own = picture.bytes_of(plane, area);
    Span rows{own.y, own.bottom()};
    for (int index = 0; index < step.colours(); ++index) {
      const Component& colour = step.stored[index];
      const Span read =
          rows_read(step, colour, {area.y >> colour.shift_y, colour.rows(area.bottom())});
      if (colour.plane == plane) {
        rows = rows.joined(read);
      } else if (step.opacity.weighs() && step.stored[kAlpha].plane == plane) {
        const Rect pixels = step.opacity.pixels_of(colour, {}, read);
        rows = rows.joined({pixels.y, pixels.bottom()});
      }
    }
    return Rect{own.x, rows.begin, own.width, rows.size()};
  };
}

}  // namespace

int blur_reach(const BlurSettings& settings) {
  if (settings.mode == BlurMode::pixelate) {
    return std::min(settings.block_size, kMaxSide) + 1;
  }
  // A coarse grid adds up to four cells, and a field's chroma is rounded up to four rows.
  return static_cast<int>(std::ceil(4 * std::min(settings.sigma, kLargestSigma))) + 4;
}

Operation blur_operation(const Picture& picture, const BlurSettings& settings,
                         std::span<const Rect> boxes, bool interlaced) {
  const Format& format = *picture.format;
  Blur step{.stored = in_whole_words(format),
            .shift = format.word().shift,
            .max = format.max(),
            .middle = static_cast<float>(picture.levels().neutral),
            .width = picture.width,
            .height = picture.height,
            .fields = interlaced ? 2 : 1,
            .mode = settings.mode,
            .amount = static_cast<float>(settings.amount),
            .treated = bounds_of_region(picture, settings.region, boxes)};
  const auto fill = levels_of(settings.fill_argb, picture);
  for (int index = 0; index < 3; ++index) {
    step.fill[index] = std::clamp<long>(std::lround(fill[index]), 0, step.max);  // NOLINT(*-int)
  }

  if (step.mode != BlurMode::fill) {
    step.opacity = Opacity::of(picture, picture.bounds(), interlaced);
  }

  Tables tables;
  const bool convolves = step.mode == BlurMode::gaussian || step.mode == BlurMode::sharpen;
  if (convolves) {
    const double sigma = std::min(settings.sigma, kLargestSigma);
    step.of_pixels = append_kernels(step, step.stored[0], sigma, tables);
    step.of_blocks = append_kernels(step, step.stored[1], sigma, tables);
    step.opaque_slack = opaque_slack_for(step.of_pixels);
  } else if (step.mode == BlurMode::pixelate) {
    const int block_size = round_up(std::min(settings.block_size, kMaxSide), 2);
    step.of_pixels = coarse_blocks(block_size, step.stored[0]);
    step.of_blocks = coarse_blocks(block_size, step.stored[1]);
  }
  if (settings.region != BlurRegion::all) {
    step.region = RegionMask::append(picture, boxes, settings.region == BlurRegion::inside, tables);
  }
  Operation operation =
      whole_picture(step, picture, format.plane_count(), footprint_of(step, picture), picture);
  Pass& pass = operation.passes[0];
  pass.tables = std::move(tables).share();
  if (step.is_coarse()) {
    // Each band sums all the rows that it draws on for itself.
    const CellAxis down = step.cells_down(step.stored[0]);
    pass.cuts.least = (down.radius + 1) * down.knot_spacing();
  }
  return operation;
}

}  // namespace cudafilters
