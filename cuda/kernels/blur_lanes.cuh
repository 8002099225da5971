// Between a picture and the coarse grids of a large blur, a word at a time. A lane is a byte or a
// 16-bit word of a plane's row, whatever its component. A launch's third dimension is the plane.
#pragma once

#include <algorithm>
#include <array>

#include "cuda/kernels/blur_grid.cuh"

namespace cudafilters::cuda::blur_lanes {

constexpr int kAlignment = 8;

struct PlaneWork {
  Span colours;  ///< They all have the same rows of nodes.
  Span bytes;    ///< Of each row in the patch.
  int row_bytes = 0;
  // A summing block makes the nodes that start in the first `stride` of its bytes.
  int first_summed = 0;
  int stride = 0;
  int node_rows = 0;  ///< Of a summing block.
};

struct Arguments {
  std::array<PlaneWork, 3> planes;
  blur_grid::Patch patch;
};

inline bool fits(const Job<Blur>& job) {
  const Layout& layout = job.step.stored;
  const bool has_half_a_pair = layout.arrangement == Arrangement::pairs && job.step.width % 2 == 1;
  const auto aligned = [](ConstPlane plane) { return is_aligned(plane, kAlignment); };
  return sample_bytes(layout) > 0 && layout[kAlpha].plane <= 0 && !has_half_a_pair &&
         std::ranges::all_of(job.in, aligned) && std::ranges::all_of(job.out, aligned);
}

/// Calls `blocks_of(work)` for each plane, and launches enough for the largest.
template <class BlocksOf>
void launch_planes(const void* kernel, int threads, const blur_grid::Patch& patch,
                   const Launcher& launcher, const BlocksOf& blocks_of) {
  const Blur& step = patch.job.step;
  Arguments arguments{.patch = patch};
  dim3 grid(0, 0, 0);
  for (int index = 0; index < step.colours(); ++grid.z) {
    PlaneWork& work = arguments.planes[grid.z];
    work.colours.begin = index;
    for (const int plane = step.stored[index].plane;
         index < step.colours() && step.stored[index].plane == plane; ++index) {
      const Component& colour = step.stored[index];
      work.colours.end = index + 1;
      work.bytes = {(patch.job.area.x >> colour.shift_x) * colour.step,
                    colour.columns(patch.job.area.right()) * colour.step};
      work.row_bytes = colour.columns(step.width) * colour.step;
    }
    const Blocks blocks = blocks_of(work);
    grid.x = std::max<unsigned>(grid.x, blocks.columns);
    grid.y = std::max<unsigned>(grid.y, blocks.rows);
  }
  launcher({kernel, grid, dim3(threads)}, &arguments);
}

}  // namespace cudafilters::cuda::blur_lanes
