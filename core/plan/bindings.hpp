#pragma once

#include <algorithm>
#include <vector>

#include "core/plan/bands.hpp"

namespace cudafilters {

/// Where a backend has an operation's images.
struct Bindings {
  Planes input{};
  Planes output{};
  std::vector<Planes> temporaries;
  std::vector<Planes> history;
  std::vector<std::uint8_t*> constants;
  const std::uint8_t* const* constant_places = nullptr;  ///< That list, where steps can reach it.
  Planes results{};
  std::vector<const void*> tables;  ///< By pass.

  [[nodiscard]] Planes of(ImageId image) const;
  [[nodiscard]] Task task(const Operation& operation, const Band& band, float* scratch) const;
};

/// The results of so many frames are kept, so that an element can take them late and never wait.
constexpr int kResultsKept = 4;

/// For things that are kept by their age. The oldest becomes the first.
void grow_older(auto& by_age) {
  std::rotate(by_age.begin(), by_age.end() - 1, by_age.end());
}

}  // namespace cudafilters
