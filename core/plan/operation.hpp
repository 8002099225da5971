// An operation says what to compute for one frame. It is a small value that any backend can run.
#pragma once

#include <algorithm>
#include <functional>
#include <variant>
#include <vector>

#include "core/image/picture.hpp"
#include "core/ops/user_function.hpp"
#include "core/plan/level_map.hpp"
#include "core/plan/steps.hpp"

namespace cudafilters {

using AnyStep = std::variant<Remap, ByteRemap, Mix, Fill, Turn, Turn422, Gradient, UserCall>;

/// One step, making whole output planes. No two passes of an operation share an input plane.
struct Pass {
  AnyStep step;
  std::vector<int> inputs;
  std::vector<int> outputs;
  int width = 0;  ///< Of the output, in texels.
  int height = 0;
};

struct Operation {
  Geometry input;
  Geometry output;
  std::vector<Pass> passes;
};

/// Part of a pass, bound to memory.
struct Task {
  const Pass* pass = nullptr;
  ConstPlanes in{};
  Planes out{};
  Rect area{};

  Task(const Pass& whole, Rect part, const ConstPlanes& frame_in, const Planes& frame_out);

  template <class Step>
  [[nodiscard]] Job<Step> job() const {
    Job<Step> job{.step = std::get<Step>(pass->step), .area = area};
    std::copy_n(in.begin(), job.in.size(), job.in.begin());
    std::copy_n(out.begin(), job.out.size(), job.out.begin());
    return job;
  }
};

/// The map for a channel, named by its letter in the format table.
using ChannelMaps = std::function<LevelMap(char channel)>;

/// Maps every colour sample by its channel, and keeps alpha and filler bits. Planes that need no
/// arithmetic become copies or fills, so that a plane that is not needed is never read.
Operation map_channels(const Picture& picture, const ChannelMaps& map_for);

/// The pass that `map_channels` makes for one plane.
Pass map_plane(const Picture& picture, int plane, const ChannelMaps& map_for);

/// Copies a plane, with its rows in reverse if asked.
Pass copy_plane(const Picture& picture, int plane, bool reverse_rows);

}  // namespace cudafilters
