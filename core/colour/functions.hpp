#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <variant>

#include "core/colour/balance.hpp"
#include "core/colour/light.hpp"
#include "core/colour/lookup.hpp"
#include "core/colour/matrix.hpp"

namespace cudafilters {

/// For a function that may have tables.
template <class Function>
void bind_tables(Function& function, const void* tables) {
  if constexpr (requires { function.bind(tables); }) {
    function.bind(tables);
  }
}

/// A list of functions as one. The colour stays in registers between them.
template <class First, class... Rest>
struct InTurn {
  First first;
  InTurn<Rest...> rest;

  template <class Number>
  CUDAFILTERS_ARITHMETIC Colour<Number> operator()(const Colour<Number>& colour) const {
    return rest(first(colour));
  }

  void bind(const void* tables) {
    bind_tables(first, tables);
    bind_tables(rest, tables);
  }
  [[nodiscard]] bool depends(int output, int input) const {
    return std::ranges::any_of(std::array<int, 3>{0, 1, 2}, [&](int between) {
      return first.depends(between, input) && rest.depends(output, between);
    });
  }
};

template <class Last>
struct InTurn<Last> : Last {};

/// From one picture's levels to another's, in another light.
using Relighting = InTurn<ColourMatrix, LightConversion, ColourMatrix>;

/// The functions from a colour to a colour. Both backends compile their loops for each one here.
/// Each has `operator()` and `depends`, as ColourMatrix does. One with `bind` is given its
/// pass's tables. Those after Relighting are the filters', which need no floats and no backdrop.
using ColourFunction =
    std::variant<ColourMatrix, Rescale, YuvToRgb, Relighting, BalanceYuv, BalanceRgb, Lookup>;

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
