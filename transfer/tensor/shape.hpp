// A picture as a dense array of samples.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/image/picture.hpp"

namespace cudafilters {

struct TensorShape {
  using Axes = std::array<std::int64_t, 3>;

  /// Channels, height and width for a planar format. Otherwise height, width and channels.
  Axes sides{};
  int sample_bytes = 1;
  bool has_floats = false;

  /// In samples, not bytes.
  [[nodiscard]] Axes strides() const { return {sides[1] * sides[2], sides[2], 1}; }
  [[nodiscard]] std::size_t bytes() const {
    return static_cast<std::size_t>(sides[0] * sides[1] * sides[2] * sample_bytes);
  }
};

/// Whether a model can read the format's samples as they are stored.
bool is_tensor_format(const Format& format);

/// The picture has such a format.
TensorShape tensor_shape(const Picture& picture);

}  // namespace cudafilters
