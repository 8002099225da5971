#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "core/plan/operation.hpp"

namespace cudafilters {

/// How two settings are found from a picture.
struct Measurement {
  using Values = std::array<double, 2>;

  /// It has results and no output.
  Operation operation;
  /// Gives nothing for a picture that cannot tell.
  std::function<std::optional<Values>(std::span<const std::uint8_t> results)> read;

  /// The other operation, which measures its input as well.
  [[nodiscard]] Operation beside(Operation other) const {
    other.passes.insert(other.passes.end(), operation.passes.begin(), operation.passes.end());
    other.result_bytes = operation.result_bytes;
    other.results_may_be_late = true;
    return other;
  }
};

}  // namespace cudafilters
