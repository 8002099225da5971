// Somebody else's DLPack tensor, taken as a picture.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>
#include <optional>

#include "core/ops/tensor.hpp"

namespace cudafilters {

struct ForeignTensor {
  Picture picture;
  TensorLayout layout;
  std::uint8_t* first = nullptr;
  std::optional<int> gpu;  ///< Nothing in host memory.

  /// With no `format`, the shape picks one. Throws `bad_input`, saying what is allowed.
  static ForeignTensor from(const DLTensor& tensor, const Format* format);
};

}  // namespace cudafilters
