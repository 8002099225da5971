#include "core/ops/flip.hpp"

#include <algorithm>
#include <utility>

#include "core/steps/turn.hpp"

namespace cudafilters {
namespace {

/// Column strips start at multiples of this many texels: whole tiles, and aligned accesses.
constexpr int kStripTexels = 128;

Pass turn_plane(const Picture& in, const Picture& out, int plane, Orientation orientation) {
  if (!orientation.reverse_columns && !orientation.transpose) {
    return copy_plane(in.geometry(), plane, {Use::input}, {Use::output}, orientation.reverse_rows);
  }
  const Format& format = *in.format;
  const Subsampling subsampling = format.subsampling(plane);
  const bool packed = format.is_packed_422();
  const int luma_slot = packed ? static_cast<int>(format.planes[0].find('Y')) : -1;
  const bool splits_texels =
      orientation.transpose ? subsampling.x != subsampling.y : packed && in.width % 2 == 1;

  const AnyStep step = splits_texels ? AnyStep(Turn422{.orientation = orientation,
                                                       .packing = format.packing(plane),
                                                       .word = format.word(),
                                                       .width = in.width,
                                                       .height = in.height,
                                                       .luma_slot = luma_slot})
                                     : Turn{.orientation = orientation,
                                            .texel_bytes = format.texel_bytes(plane),
                                            .width = in.texels_per_row(plane),
                                            .height = in.rows(plane),
                                            .swapped_luma = luma_slot};
  return {
      step,
      {{{Use::input}, {plane}, turned_rows(in.extent(plane), orientation, splits_texels ? 2 : 1)}},
      {{Use::output}, {plane}, same_texels(format.texel_bytes(plane))},
      {0, 0, out.texels_per_row(plane), out.rows(plane)},
      {orientation.transpose, orientation.transpose ? kStripTexels : 1}};
}

}  // namespace

Footprint turned_rows(Extent in, Orientation orientation, int rows_per_column) {
  return [=](int /*plane*/, const Rect& area) {
    const Span rows =
        orientation.transpose
            ? Span{area.x * rows_per_column, std::min(area.right() * rows_per_column, in.rows)}
            : Span{area.y, area.bottom()};
    return Rect{0, orientation.reverse_rows ? in.rows - rows.end : rows.begin, in.row_bytes,
                rows.size()};
  };
}

Pass copy_plane(const Geometry& geometry, int plane, ImageId from, ImageId to, bool reverse_rows) {
  const Extent extent = geometry.planes[plane];
  const Turn turn{.orientation = {.reverse_rows = reverse_rows},
                  .width = extent.row_bytes,
                  .height = extent.rows};
  return {turn,
          {{from, {plane}, turned_rows(extent, turn.orientation)}},
          {to, {plane}, same_texels(1)},
          {0, 0, extent.row_bytes, extent.rows}};
}

Operation flip_operation(const Picture& in, Orientation orientation) {
  Picture out = in;
  if (orientation.transpose) {
    std::swap(out.width, out.height);
  }
  Operation operation{in.geometry(), out.geometry(), {}};
  for (int plane = 0; plane < operation.output.plane_count; ++plane) {
    operation.passes.push_back(turn_plane(in, out, plane, orientation));
  }
  return operation;
}

}  // namespace cudafilters
