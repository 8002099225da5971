// The INI of ROS's camera_calibration (ost.txt) and camera_calibration_parsers.
#pragma once

#include <string_view>

#include "core/files/tree.hpp"

namespace cudafilters {

bool is_ros_ini(std::string_view text);

/// Each `[image]` starts a camera. The root's `cameras` lists them, each a map of lists of words.
Tree read_ros_ini(const Origin& origin, std::string_view text);

}  // namespace cudafilters
