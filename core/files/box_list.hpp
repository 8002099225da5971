#pragma once

#include <string_view>
#include <vector>

#include "core/image/box.hpp"

namespace cudafilters {

/// Reads "x,y,w,h;x,y,w,h", or throws an Error that names the box at fault.
std::vector<Box> read_boxes(std::string_view text);

}  // namespace cudafilters
