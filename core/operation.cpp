#include "core/operation.hpp"

#include <algorithm>
#include <cstddef>
#include <span>

namespace cudafilters {

Task::Task(const Pass& whole, Rect part, const ConstPlanes& frame_in, const Planes& frame_out)
    : pass(&whole), area(part) {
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
  const int texels = picture.texels_per_row(plane);
  const int rows = picture.rows(plane);

  Remap remap{.packing = format.packing(plane), .word = format.word()};
  std::ranges::transform(channels, remap.maps.begin(), [&](char channel) {
    return channel == 'A' || channel == 'x' ? LevelMap::keep(format.max()) : map_for(channel);
  });
  const LevelMap first = remap.maps[0];
  const bool uniform = std::ranges::all_of(std::span(remap.maps).first(channels.size()),
                                           [&](const LevelMap& map) { return map == first; });
  if (!uniform || format.storage == Storage::packed_32) {
    return {remap, {plane}, {plane}, texels, rows};
  }

  const bool deep = format.depth > 8;
  if (first.low == first.high) {
    const std::uint32_t value = first.apply<16>(0);
    const Fill fill{static_cast<std::uint16_t>(deep ? remap.word.encode(value) : value * 0x101)};
    return {fill, {}, {plane}, texels * format.texel_bytes(plane), rows};
  }
  const bool every_bit_counts = format.depth == 8 || format.depth == 16;
  if (every_bit_counts && first == LevelMap::keep(format.max())) {
    return copy_plane(picture, plane, false);
  }
  remap.packing = deep ? Packing::u16x1 : Packing::u8x1;
  return {remap, {plane}, {plane}, texels * static_cast<int>(channels.size()), rows};
}

Pass copy_plane(const Picture& picture, int plane, bool reverse_rows) {
  const int row_bytes = picture.texels_per_row(plane) * picture.format->texel_bytes(plane);
  const int rows = picture.rows(plane);
  const Turn turn{
      .orientation = {.reverse_rows = reverse_rows}, .width = row_bytes, .height = rows};
  return {turn, {plane}, {plane}, row_bytes, rows};
}

}  // namespace cudafilters
