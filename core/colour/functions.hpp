#pragma once

#include <cstddef>
#include <variant>

#include "core/colour/balance.hpp"
#include "core/colour/lookup.hpp"
#include "core/colour/matrix.hpp"

namespace cudafilters {

/// The functions from a colour to a colour. Both backends compile their loops for each one here.
/// Each has `operator()` and `depends`, as ColourMatrix does. One with a member `tables` finds its
/// pass's there.
using ColourFunction =
    std::variant<ColourMatrix, Rescale, YuvToRgb, BalanceYuv, BalanceRgb, Lookup>;

/// std::visit for kernels, for a function whose index is from `Index` up to `End`.
template <std::size_t Index, std::size_t End, class Visitor>
CUDAFILTERS_ARITHMETIC void with_function(const ColourFunction& function, const Visitor& visitor) {
  if (const auto* own = std::get_if<Index>(&function)) {
    visitor(*own);
  } else if constexpr (Index + 1 < End) {
    with_function<Index + 1, End>(function, visitor);
  }
}

}  // namespace cudafilters
