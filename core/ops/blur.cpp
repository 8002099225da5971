#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/ops/operations.hpp"

namespace cudafilters {
namespace {

double with_significant_bits(double value, int bits) {
  int exponent = 0;
  const double mantissa = std::frexp(value, &exponent);
  return std::ldexp(std::round(std::ldexp(mantissa, bits)), exponent - bits);
}

/// For an axis of `size` samples, whose fields are each filtered by themselves.
Blur::Kernel append_kernel(double sigma, int size, int fields, int bits,
                           std::vector<float>& tables) {
  sigma /= fields;
  const int radius = static_cast<int>(std::ceil(3 * sigma));
  const int start = static_cast<int>(tables.size());
  tables.push_back(1);
  std::vector<double> side{0};  // The sum of so many weights on one side.
  for (int distance = 1; distance <= radius; ++distance) {
    const double weight = std::exp(-0.5 * std::pow(distance / sigma, 2));
    // Not so small that a product is subnormal, which a CPU takes a hundred times as long over.
    tables.push_back(weight > 1e-12 ? static_cast<float>(with_significant_bits(weight, bits)) : 0);
    side.push_back(side.back() + tables.back());
  }
  const int scales = start + std::max(radius, Blur::kNearRadius) + 1;
  tables.resize(scales);
  for (int sample = 0; sample < size; ++sample) {
    const double sum = 1 + side[std::min(sample / fields, radius)] +
                       side[std::min((size - 1 - sample) / fields, radius)];
    tables.push_back(static_cast<float>(1 / sum));
  }
  tables.resize(tables.size() + Blur::kSpareScales);
  return {radius, start, scales};
}

Blur::Kernels append_kernels(const Blur& step, const Component& component, double sigma,
                             std::vector<float>& tables) {
  const int bits = step.max == 255 ? Blur::kByteWeightBits : std::numeric_limits<float>::digits;
  return {append_kernel(sigma / (1 << component.shift_x), component.columns(step.width), 1, bits,
                        tables),
          append_kernel(sigma / (1 << component.shift_y), component.rows(step.height), step.fields,
                        bits, tables)};
}

Layout in_whole_words(Format format) {
  if (format.depth > 8 && format.storage != Storage::packed_32) {
    format.depth = 16;
  }
  return format.layout();
}

Footprint footprint_of(const Blur& step, const Picture& picture) {
  const auto reads = [step, picture](int plane, const Rect& area) {
    const Rect own = picture.bytes_of(plane, area);
    const Component& component = step.stored[picture.format->subsampling(plane).y];
    const int reach = step.kernels_for(component).down.radius * step.fields;
    const Span rows =
        step.mode == BlurMode::pixelate
            ? step.whole_blocks({own.y, own.bottom()}, component.shift_y, picture.rows(plane))
            : Span{own.y - reach, own.bottom() + reach}.within({0, picture.rows(plane)});
    return Rect{own.x, rows.begin, own.width, rows.size()};
  };
  return {.output = picture, .reads = reads};
}

}  // namespace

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
            .block_size = settings.block_size};
  const auto fill = levels_of(settings.fill_argb, picture);
  for (int index = 0; index < 3; ++index) {
    step.fill[index] = std::clamp<long>(std::lround(fill[index]), 0, step.max);  // NOLINT(*-int)
  }

  std::vector<float> tables;
  const bool convolves = step.mode == BlurMode::gaussian || step.mode == BlurMode::sharpen;
  if (convolves) {
    step.of_pixels = append_kernels(step, step.stored[0], settings.sigma, tables);
    step.of_blocks = append_kernels(step, step.stored[1], settings.sigma, tables);
  }
  if (settings.region != BlurRegion::all) {
    step.region = RegionMask::append(picture, boxes, settings.region == BlurRegion::inside, tables);
  }
  Operation operation =
      whole_picture(step, picture, format.plane_count(), footprint_of(step, picture));
  if (!tables.empty()) {
    operation.tables = std::make_shared<const std::vector<float>>(std::move(tables));
  }
  return operation;
}

}  // namespace cudafilters
