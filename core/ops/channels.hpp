// Passes that treat each channel of a plane on its own.
#pragma once

#include <functional>

#include "core/plan/operation.hpp"
#include "core/steps/level_map.hpp"

namespace cudafilters {

/// The map for a channel, named by its letter in the format table.
using ChannelMaps = std::function<LevelMap(char channel)>;

/// Maps every colour sample by its channel, and keeps alpha and filler bits. Planes that need no
/// arithmetic become copies or fills, so that a plane that is not needed is never read.
Operation map_channels(const Picture& picture, const ChannelMaps& map_for);

/// The pass that `map_channels` makes for one plane.
Pass map_plane(const Picture& picture, int plane, const ChannelMaps& map_for);

}  // namespace cudafilters
