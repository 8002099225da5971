#pragma once

#include "core/image/orientation.hpp"

namespace cudafilters {

/// What a filter does to a picture, as far as caps and metas care.
struct Effect {
  Orientation orientation{};
  bool changes_colours = true;
  bool keeps_format = true;

  /// Whether caps that suit one also suit the other.
  [[nodiscard]] bool needs_same_caps_as(const Effect& other) const {
    return orientation.transpose == other.orientation.transpose &&
           keeps_format == other.keeps_format;
  }

  bool operator==(const Effect&) const = default;
};

/// Whether caps may describe a turned picture's fields and stereo views as unturned. videoflip
/// does, so a downstream that insists on it must link.
enum class Labels { true_only, any };

}  // namespace cudafilters
