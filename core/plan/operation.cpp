#include "core/plan/operation.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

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
  if (const std::optional<ByteRemap> bytes = in_bytes(remap)) {
    return {*bytes, {plane}, {plane}, extent.row_bytes, extent.rows};
  }
  return {remap, {plane}, {plane}, extent.row_bytes / shape_of(remap.packing).bytes, extent.rows};
}

}  // namespace

std::string Operation::describe() const {
  constexpr std::array<const char*, std::variant_size_v<AnyStep>> kNames{
      "map levels", "map bytes", "mix to gray",        "fill",     "move texels",
      "turn 4:2:2", "gradient",  "map colours",        "resample", "demosaic",
      "warp",       "blur",      "the user's function"};
  std::string text;
  for (const Pass& pass : passes) {
    text += (text.empty() ? "" : ", ") + std::string(kNames[pass.step.index()]);
  }
  if (tables) {
    text += "; " + std::to_string(tables->size() * sizeof(float)) + " bytes of tables, and " +
            std::to_string(device_scratch_floats * sizeof(float)) + " of scratch on a GPU";
  }
  return text;
}

Footprint any_pixel_of(const Picture& picture) {
  return {.output = picture, .reads = [picture](int plane, const Rect& /*area*/) {
            return picture.bytes_of(plane, picture.bounds());
          }};
}

Operation whole_picture(AnyStep step, const Picture& in, int planes_read, Footprint footprint) {
  const auto first = [](int count) {
    std::vector<int> planes(count);
    std::iota(planes.begin(), planes.end(), 0);
    return planes;
  };
  const Picture out = footprint.output;
  return {in.geometry(),
          out.geometry(),
          {{std::move(step), first(planes_read), first(out.format->plane_count()), out.width,
            out.height, std::move(footprint)}}};
}

Task::Task(const Pass& whole, Rect part, const ConstPlanes& frame_in, const Planes& frame_out,
           Workspace memory)
    : pass(&whole), area(part), workspace(memory) {
  std::ranges::transform(whole.inputs, in.begin(), [&](int plane) { return frame_in[plane]; });
  std::ranges::transform(whole.outputs, out.begin(), [&](int plane) { return frame_out[plane]; });
}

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
    return {fill, {}, {plane}, extent.row_bytes, extent.rows};
  }
  const bool every_bit_counts = format.depth == 8 || format.depth == 16;
  if (every_bit_counts && first == LevelMap::keep(format.max())) {
    return copy_plane(picture, plane, false);
  }
  remap.packing = deep ? Packing::u16x1 : Packing::u8x1;
  return remap_pass(remap, plane, extent);
}

Pass copy_plane(const Picture& picture, int plane, bool reverse_rows) {
  const auto [row_bytes, rows] = picture.extent(plane);
  const Turn turn{
      .orientation = {.reverse_rows = reverse_rows}, .width = row_bytes, .height = rows};
  return {turn, {plane}, {plane}, row_bytes, rows};
}

}  // namespace cudafilters
