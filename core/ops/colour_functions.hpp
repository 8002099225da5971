#pragma once

#include <variant>

#include "core/ops/colour_matrix.hpp"

namespace cudafilters {

/// The functions from a colour to a colour. Both backends compile their loops for each one here.
/// Each has `operator()` and `depends`, as ColourMatrix does.
using ColourFunction = std::variant<ColourMatrix>;

}  // namespace cudafilters
