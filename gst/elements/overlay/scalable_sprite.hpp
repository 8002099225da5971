#pragma once

#include <utility>

#include "core/ops/overlay.hpp"

namespace cudafilters {

/// A sprite, and the last smaller copy that was needed. The blend only enlarges, since shrinking
/// well takes many taps, which are better spent once than on each frame.
class ScalableSprite {
 public:
  explicit ScalableSprite(Sprite whole) : whole_(std::move(whole)), shrunk_(whole_) {}

  [[nodiscard]] const Sprite& whole() const { return whole_; }
  /// The place must not be empty.
  [[nodiscard]] PlacedSprite at(const Box& place, float opacity);

 private:
  Sprite whole_;
  Sprite shrunk_;
};

}  // namespace cudafilters
