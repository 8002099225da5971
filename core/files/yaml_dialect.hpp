#pragma once

#include <string>
#include <string_view>

namespace cudafilters {

/// Makes strict YAML of what OpenCV, ROS and editors write. Each line keeps its number.
std::string strict_yaml(std::string_view text);

}  // namespace cudafilters
