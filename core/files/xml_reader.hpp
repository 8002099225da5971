// The XML of OpenCV's FileStorage.
#pragma once

#include <string_view>

#include "core/files/tree.hpp"

namespace cudafilters {

bool is_xml(std::string_view text);

/// An element is a map of its named children, or else a list of its words and `<_>` children.
Tree read_xml(const Origin& origin, std::string_view text);

}  // namespace cudafilters
