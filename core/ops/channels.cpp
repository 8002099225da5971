#include "core/ops/channels.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "core/ops/flip.hpp"
#include "core/steps/draw.hpp"
#include "core/steps/texel_maps.hpp"

namespace cudafilters {
namespace {

std::optional<ByteRemap> in_bytes(const Remap& remap) {
  const TexelShape shape = shape_of(remap.packing);
  if (shape.slot_bits != 8 || shape.slots == 3) {
    return std::nullopt;
  }
  ByteRemap bytes;
  for (int place = 0; place < 4; ++place) {
    const LevelMap& map = remap.maps[place % shape.slots];
    const bool negates = map.slope == 0 - LevelMap::kUnitSlope;
    if (!negates && map.slope != LevelMap::kUnitSlope && map.low != map.high) {
      return std::nullopt;
    }
    const std::uint32_t flip = negates ? 0xff : 0;
    bytes.low |= map.low << (8 * place);
    bytes.high |= map.high << (8 * place);
    bytes.flip |= flip << (8 * place);
    bytes.offset |= ((map.apply<8>(map.low) - (map.low ^ flip)) & 0xff) << (8 * place);
  }
  return bytes;
}

Pass remap_pass(const Remap& remap, int plane, Extent extent) {
  const std::optional<ByteRemap> bytes = in_bytes(remap);
  const int texel_bytes = bytes ? 1 : shape_of(remap.packing).bytes;
  return {bytes ? AnyStep(*bytes) : remap,
          {{{Use::input}, {plane}, same_texels(texel_bytes)}},
          {{Use::output}, {plane}, same_texels(texel_bytes)},
          {0, 0, extent.row_bytes / texel_bytes, extent.rows}};
}

}  // namespace

Operation map_channels(const Picture& picture, const ChannelMaps& map_for) {
  Operation operation{picture.geometry(), picture.geometry(), {}};
  for (int plane = 0; plane < operation.output.plane_count; ++plane) {
    operation.passes.push_back(map_plane(picture, plane, map_for));
  }
  return operation;
}

Pass map_plane(const Picture& picture, int plane, const ChannelMaps& map_for) {
  const Format& format = *picture.format;
  const std::string_view channels = format.planes[plane];
  const Extent extent = picture.extent(plane);

  Remap remap{.packing = format.packing(plane), .word = format.word()};
  std::ranges::transform(channels, remap.maps.begin(), [&](char channel) {
    return channel == 'A' || channel == 'x' ? LevelMap::keep(format.max()) : map_for(channel);
  });
  const LevelMap first = remap.maps[0];
  const bool uniform = std::ranges::all_of(std::span(remap.maps).first(channels.size()),
                                           [&](const LevelMap& map) { return map == first; });
  if (!uniform || format.storage == Storage::packed_32) {
    return remap_pass(remap, plane, extent);
  }

  const bool deep = format.depth > 8;
  if (first.low == first.high) {
    const std::uint32_t value = first.apply<16>(0);
    const Fill fill{static_cast<std::uint16_t>(deep ? remap.word.encode(value) : value * 0x101)};
    return {
        fill, {}, {{Use::output}, {plane}, same_texels(1)}, {0, 0, extent.row_bytes, extent.rows}};
  }
  const bool every_bit_counts = format.depth == 8 || format.depth == 16;
  if (every_bit_counts && first == LevelMap::keep(format.max())) {
    return copy_plane(picture.geometry(), plane);
  }
  remap.packing = deep ? Packing::u16x1 : Packing::u8x1;
  return remap_pass(remap, plane, extent);
}

}  // namespace cudafilters
