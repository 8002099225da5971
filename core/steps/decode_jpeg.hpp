// The step that decodes a JPEG into a whole frame.
#pragma once

#include <memory>

#include "core/files/jpeg_reader.hpp"

namespace cudafilters {

/// A decoder on one device. Only that device looks inside.
class JpegDecoder {
 public:
  JpegDecoder() = default;
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  virtual ~JpegDecoder() = default;

  /// Whether the last picture went to the GPU's hardware engine.
  [[nodiscard]] virtual bool used_engine() const = 0;
};

/// The decoder reuses its memory, so its last picture must have ended. Launching may throw
/// DamagedJpeg, and is the last use of the bytes.
struct DecodeJpeg {
  static constexpr const char* kName = "JPEG decoding";

  std::shared_ptr<JpegDecoder> decoder;
  Jpeg jpeg;
};

}  // namespace cudafilters
