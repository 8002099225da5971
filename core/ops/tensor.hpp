#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/image/orientation.hpp"
#include "core/plan/operation.hpp"

namespace cudafilters {

/// A sample `v` becomes `(v / max - mean) / deviation`.
struct FloatScale {
  int float_bytes = 4;
  // Each has one number for all channels, or one for each in the order that they are stored. With
  // none, they are 0 and 1.
  std::vector<double> mean;
  std::vector<double> deviation;
};

/// The turned picture's planes, with a float for each sample. Throws `bad_setting` if the scale
/// does not suit the format.
Operation float_operation(const Picture& in, Orientation orientation, const FloatScale& scale);

/// How a tensor holds a picture, channel by channel in the order of a format's planes and slots.
struct TensorLayout {
  int channels = 1;
  int sample_bytes = 1;
  bool has_floats = false;
  // In bytes, and of any sign.
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t column_stride = 0;
  std::ptrdiff_t channel_stride = 0;

  bool operator==(const TensorLayout&) const = default;
};

/// Makes the picture from such a tensor. Floats span 0..1.
Operation gather_operation(const TensorLayout& in, const Picture& out);
/// That operation's input, for a tensor whose first sample is there.
Planes gathered_planes(const TensorLayout& in, const Picture& out, std::uint8_t* first);

}  // namespace cudafilters
