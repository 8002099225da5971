#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace cudafilters {

/// Four points, as x and y, that go round a convex shape either way.
using Corners = std::array<std::array<double, 2>, 4>;

/// Reads "x,y;x,y;x,y;x,y", or throws an Error that names the fault. Blank text gives none.
std::optional<Corners> read_corners(std::string_view text);

}  // namespace cudafilters
