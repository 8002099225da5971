#pragma once

#include "core/plan/operation.hpp"
#include "core/steps/decode_jpeg.hpp"

namespace cudafilters {

/// It has no input image, and makes a picture of the JPEG's own format and size.
Operation decode_jpeg_operation(DecodeJpeg step);

}  // namespace cudafilters
