// An operation is the plan for each frame of a stream, as a value that any backend can run.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/image/picture.hpp"
#include "core/steps/blur.hpp"
#include "core/steps/level_map.hpp"
#include "core/steps/mosaic.hpp"
#include "core/steps/pixel_map.hpp"
#include "core/steps/resample.hpp"
#include "core/steps/texel_maps.hpp"
#include "core/steps/user_call.hpp"
#include "core/steps/warp.hpp"

namespace cudafilters {

using AnyStep = std::variant<Remap, ByteRemap, Mix, Fill, Turn, Turn422, Gradient, PixelMap,
                             Resample, Mosaic, Warp, Blur, UserCall>;

/// How a pass that makes all planes at once can be cut into bands, and what each then needs.
struct Footprint {
  Picture output;
  bool by_columns = false;  ///< Whether output columns, and not rows, go with input rows.
  /// The bytes and rows of an input plane that these output pixels need. It may be empty.
  std::function<Rect(int plane, const Rect& area)> reads;
  /// Bands of fewer rows would mostly repeat each other's work.
  int fewest_rows = 1;
};

/// For a pass that may read any pixel of a picture like its output.
Footprint any_pixel_of(const Picture& picture);

/// One step, making whole output planes. No two passes of an operation share an input plane.
struct Pass {
  AnyStep step;
  std::vector<int> inputs;
  std::vector<int> outputs;
  int width = 0;  ///< Of the output: in pixels with a footprint, and otherwise in texels.
  int height = 0;
  /// Without one, each output texel comes from the input texel that the step's orientation says.
  std::optional<Footprint> footprint;
};

struct Operation {
  Geometry input;
  Geometry output;
  std::vector<Pass> passes;
  /// Worked out once, on the host. A device keeps its copy for as long as these come again.
  std::shared_ptr<const std::vector<float>> tables;
  std::size_t device_scratch_floats = 0;
  /// What the steps' queued work uses, and so must outlive it.
  std::shared_ptr<const void> code;

  /// For the log.
  [[nodiscard]] std::string describe() const;
};

/// An operation of one pass, which reads the first `planes_read` planes.
Operation whole_picture(AnyStep step, const Picture& in, int planes_read, Footprint footprint);

/// Part of a pass, bound to memory.
struct Task {
  const Pass* pass = nullptr;
  ConstPlanes in{};
  Planes out{};
  Rect area{};
  Workspace workspace;
  const UserBindings* user = nullptr;  ///< For a UserCall.

  Task(const Pass& whole, Rect part, const ConstPlanes& frame_in, const Planes& frame_out,
       Workspace memory = {});

  template <class Step>
  [[nodiscard]] Job<Step> job() const {
    Job<Step> job{.step = std::get<Step>(pass->step), .area = area};
    std::copy_n(in.begin(), job.in.size(), job.in.begin());
    std::copy_n(out.begin(), job.out.size(), job.out.begin());
    if constexpr (requires { job.step.bind(workspace); }) {
      job.step.bind(workspace);
    }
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
