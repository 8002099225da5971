// YAML and JSON, read in time and memory that are bounded whatever they hold.
#pragma once

#include <string_view>

#include "core/files/tree.hpp"

namespace cudafilters {

/// The root has the keys of all the documents, since OpenCV appends to a file by starting one. Of
/// an echo of ROS's camera_info, where each message is a document, it has the first.
Tree read_yaml(const Origin& origin, std::string_view text);

}  // namespace cudafilters
