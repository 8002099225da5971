#include "core/ops/gray.hpp"

#include <algorithm>
#include <cstddef>
#include <string>

#include "core/colour/matrix.hpp"
#include "core/ops/channels.hpp"
#include "core/steps/pixel_map.hpp"
#include "core/steps/texel_maps.hpp"

namespace cudafilters {
namespace {

/// From the input's luma, or its mixed RGB, to the output's range and depth.
LevelMap luma_map(const Picture& in, const Picture& out) {
  if (in.range == Range::limited && out.range == Range::limited) {
    // A change of depth alone, which keeps what lies outside black and white.
    const std::uint32_t in_step = in.format->step();
    const std::uint32_t out_step = out.format->step();
    const std::uint32_t high = std::min(in.format->max(), out.format->max() * in_step / out_step);
    return LevelMap::between({0, 0}, {high, high * out_step / in_step});
  }
  const auto black = [](const Picture& picture) {
    return static_cast<std::uint32_t>(picture.levels().black);
  };
  const auto white = [&](const Picture& picture) {
    return black(picture) + static_cast<std::uint32_t>(picture.levels().luma_span);
  };
  return LevelMap::between({black(in), black(out)}, {white(in), white(out)});
}

/// Reads the planes that hold luma or RGB, and writes the output's first plane. RGB that stays in
/// its own format writes all the planes that it read.
Pass mix_pass(const Picture& in, const Picture& out, const GrayWeights& weights) {
  const Format& format = *in.format;
  const bool rgb = format.family() == Family::rgb;
  Mix mix{.in = format.packing(0),
          .out = out.format->packing(0),
          .in_word = format.word(),
          .out_word = out.format->word(),
          .map = luma_map(in, out)};
  std::string channels(format.planes[0]);
  std::vector<int> inputs{0};
  std::vector<int> outputs{0};
  if (rgb && format.plane_count() > 1) {
    mix.in = format.depth > 8 ? Packing::u16_planes : Packing::u8_planes;
    channels.append(format.planes[1]).append(format.planes[2]);
    inputs = {0, 1, 2};
  } else if (format.is_packed_422()) {
    mix.in = Packing::u8x2;
    channels.resize(2);
  }
  if (rgb && out.format == in.format) {
    mix.out = mix.in;
    outputs = inputs;
  }

  for (std::size_t slot = 0; slot < channels.size(); ++slot) {
    switch (channels[slot]) {
      case 'R':
        mix.weights[slot] = weights.red;
        break;
      case 'G':
        mix.weights[slot] = weights.green;
        break;
      case 'B':
        mix.weights[slot] = weights.blue;
        break;
      case 'Y':
        mix.weights[slot] = 1U << Mix::kWeightBits;
        break;
      default:
        mix.kept_slot = static_cast<int>(slot);
    }
  }
  return {mix,
          {{{Use::input}, inputs, same_pixels_of(in)}},
          {{Use::output}, outputs, same_texels(shape_of(mix.out).bytes)},
          in.bounds()};
}

Operation at_equal_size(const Picture& in, const Picture& out, const GrayWeights& weights) {
  const ChannelMaps without_colour = [&](char channel) {
    return channel == 'Y' ? luma_map(in, out) : LevelMap::constant(128 * out.format->step());
  };
  if (in.format == out.format && in.format->family() != Family::rgb) {
    return map_channels(out, without_colour);
  }
  Operation operation{in.geometry(), out.geometry(), {mix_pass(in, out, weights)}};
  const auto mixed_planes = static_cast<int>(operation.passes[0].output.planes.size());
  for (int plane = mixed_planes; plane < operation.output.plane_count; ++plane) {
    operation.passes.push_back(map_plane(out, plane, without_colour));
  }
  return operation;
}

/// The usual conversion, as if all chroma were neutral.
Operation luma_to_rgb(const Picture& in, const Picture& out) {
  ColourMatrix matrix = ColourMatrix::between(in, out);
  const ColourMatrix::Row red = matrix.rows[0];
  const auto neutral = static_cast<float>(in.levels().neutral);
  matrix.rows.fill({{red.gains[0], 0, 0}, red.offset + (red.gains[2] * neutral)});
  return map_pixels(in, out.bounds(), out, YuvToRgb{matrix});
}

}  // namespace

Operation gray_operation(const Picture& in, const Picture& out, const GrayWeights& weights) {
  if (out.format->family() == Family::rgb && in.format->family() != Family::rgb) {
    return luma_to_rgb(in, out);
  }
  Picture corner = in;
  corner.width = out.width;
  corner.height = out.height;
  Operation operation = at_equal_size(corner, out, weights);
  operation.input = in.geometry();
  return operation;
}

}  // namespace cudafilters
