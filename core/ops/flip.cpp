#include <utility>

#include "core/ops/operations.hpp"

namespace cudafilters {
namespace {

Pass turn_plane(const Picture& in, const Picture& out, int plane, Orientation orientation) {
  if (!orientation.reverse_columns && !orientation.transpose) {
    return copy_plane(in, plane, orientation.reverse_rows);
  }
  const Format& format = *in.format;
  const Subsampling subsampling = format.subsampling(plane);
  const bool packed = format.is_packed_422();
  const int luma_slot = packed ? static_cast<int>(format.planes[0].find('Y')) : -1;
  const bool splits_texels =
      orientation.transpose ? subsampling.x != subsampling.y : packed && in.width % 2 == 1;

  Pass pass{{}, {plane}, {plane}, out.texels_per_row(plane), out.rows(plane)};
  if (splits_texels) {
    pass.step = Turn422{.orientation = orientation,
                        .packing = format.packing(plane),
                        .word = format.word(),
                        .width = in.width,
                        .height = in.height,
                        .luma_slot = luma_slot};
  } else {
    pass.step = Turn{.orientation = orientation,
                     .texel_bytes = format.texel_bytes(plane),
                     .width = in.texels_per_row(plane),
                     .height = in.rows(plane),
                     .swapped_luma = luma_slot};
  }
  return pass;
}

}  // namespace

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
