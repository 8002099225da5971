#include "core/ops/gradient.hpp"

#include <algorithm>
#include <cmath>

#include "core/ops/gray.hpp"
#include "core/steps/draw.hpp"
#include "core/steps/texel_maps.hpp"

namespace cudafilters {
namespace {

/// A sample as `offset + red * R + green * G + blue * B`, from 8-bit R, G and B.
struct Linear {
  double red = 0;
  double green = 0;
  double blue = 0;
  double offset = 0;
};

Linear gray_channel(const Picture& out) {
  const Levels levels = out.levels();
  const double scale = levels.luma_span / 255 / (1 << Mix::kWeightBits);
  return {kBt601Weights.red * scale, kBt601Weights.green * scale, kBt601Weights.blue * scale,
          levels.black};
}

Linear yuv_channel(const Picture& out, char channel) {
  const Levels levels = out.levels();
  const LumaShares& luma = out.matrix;
  if (channel == 'Y') {
    const double scale = levels.luma_span / 255;
    return {luma.red * scale, luma.green() * scale, luma.blue * scale, levels.black};
  }
  // The difference between luma and blue (U) or red (V), scaled to span the chroma range.
  const double red = channel == 'V' ? 1 : 0;
  const double blue = 1 - red;
  const double scale = levels.chroma_span / 255 / (2 * (1 - (red * luma.red) - (blue * luma.blue)));
  return {(red - luma.red) * scale, -luma.green() * scale, (blue - luma.blue) * scale,
          levels.neutral};
}

Linear linear_channel(const Picture& out, char channel) {
  const Levels levels = out.levels();
  const double scale = levels.luma_span / 255;
  switch (channel) {
    case 'R':
      return {.red = scale, .offset = levels.black};
    case 'G':
      return {.green = scale, .offset = levels.black};
    case 'B':
      return {.blue = scale, .offset = levels.black};
    case 'A':
    case 'x':
      return {.offset = 255};
    default:
      return out.format->family() == Family::gray ? gray_channel(out) : yuv_channel(out, channel);
  }
}

std::uint32_t fixed_point(double value) {
  return static_cast<std::uint32_t>(std::llround(value * 65536));
}

}  // namespace

bool gradient_can_draw(const Format& format) {
  return (is_common(format) && format.depth == 8 && !format.is_packed_422()) ||
         format.name == "P010_10LE";
}

Operation gradient_operation(const Picture& out, const GradientSettings& settings) {
  const Format& format = *out.format;
  const std::uint32_t blue = Gradient::level(settings.blue);
  Operation operation{{}, out.geometry(), {}};
  for (int plane = 0; plane < operation.output.plane_count; ++plane) {
    Gradient gradient{
        .packing = format.packing(plane),
        .word = format.word(),
        .width = out.width,
        .height = out.height,
        .x_shift = format.subsampling(plane).x,
        .y_shift = format.subsampling(plane).y,
        .scroll = static_cast<int>(((settings.scroll % out.width) + out.width) % out.width),
        .bottom_up = settings.bottom_up};
    std::ranges::transform(format.planes[plane], gradient.slots.begin(), [&](char channel) {
      const Linear linear = linear_channel(out, channel);
      return Gradient::Slot{.red = fixed_point(linear.red / 2),
                            .green = fixed_point(linear.green / 2),
                            .bias = fixed_point(linear.offset + (linear.blue * blue) + 0.5)};
    });
    operation.passes.push_back({gradient,
                                {},
                                {{Use::output}, {plane}, same_texels(format.texel_bytes(plane))},
                                {0, 0, out.texels_per_row(plane), out.rows(plane)}});
  }
  return operation;
}

}  // namespace cudafilters
