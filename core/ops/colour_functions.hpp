#pragma once

#include <cstddef>
#include <variant>

#include "core/ops/colour_matrix.hpp"

namespace cudafilters {

/// The functions from a colour to a colour. Both backends compile their loops for each one here.
/// Each has `operator()` and `depends`, as ColourMatrix does.
using ColourFunction = std::variant<ColourMatrix, Rescale, YuvToRgb>;

/// std::visit, for kernels too.
template <std::size_t Index = 0, class Visitor>
CUDAFILTERS_ARITHMETIC void with_function(const ColourFunction& function, const Visitor& visitor) {
  if (const auto* own = std::get_if<Index>(&function)) {
    visitor(*own);
  } else if constexpr (Index + 1 < std::variant_size_v<ColourFunction>) {
    with_function<Index + 1>(function, visitor);
  }
}

}  // namespace cudafilters
