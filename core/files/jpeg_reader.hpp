// What a decoder has to know of a JPEG before it starts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "core/image/format.hpp"

namespace cudafilters {

/// One picture is lost, and the next may be fine. Not an Error, which ends the stream.
class DamagedJpeg : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Jpeg {
  const Format* format = nullptr;  ///< GRAY8, I420, Y42B or Y444.
  int width = 0;
  int height = 0;
  bool in_one_scan = true;
  /// Whether another starts after its end, as the second field of interlaced video does.
  bool has_sequel = false;
  /// From its start to its end, with all tables.
  std::span<const std::uint8_t> bytes;
};

class JpegReader {
 public:
  /// The first picture, whose bytes last as long as those given, and until the next call. Throws
  /// DamagedJpeg, or `bad_input` for a kind of JPEG that has no such format.
  Jpeg read(std::span<const std::uint8_t> bytes);

 private:
  std::vector<std::uint8_t> mended_;
};

}  // namespace cudafilters
