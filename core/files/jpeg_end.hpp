#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

namespace cudafilters {

/// A JPEG marker, with the bytes that its length covers.
struct JpegSegment {
  static constexpr std::uint8_t kStartOfImage = 0xd8;
  static constexpr std::uint8_t kEndOfImage = 0xd9;

  std::uint8_t marker;
  std::span<const std::uint8_t> content;  ///< Without the marker and the length.
  std::size_t end;                        ///< The offset just past it.
};

inline bool starts_as_jpeg(std::span<const std::uint8_t> bytes) {
  return bytes.size() >= 2 && bytes[0] == 0xff && bytes[1] == JpegSegment::kStartOfImage;
}

/// The first segment from `at` on, past any coded data and its restart markers. Nothing if the
/// bytes end before it does.
inline std::optional<JpegSegment> next_jpeg_segment(std::span<const std::uint8_t> bytes,
                                                    std::size_t at) {
  while (at + 1 < bytes.size()) {
    const void* found = std::memchr(&bytes[at], 0xff, bytes.size() - at - 1);
    if (found == nullptr) {
      break;
    }
    at = static_cast<std::size_t>(static_cast<const std::uint8_t*>(found) - bytes.data()) + 1;
    const std::uint8_t marker = bytes[at];
    const bool restart = marker >= 0xd0 && marker <= 0xd7;
    // 0 makes the 0xff before it data, 1 stands alone, and 0xff pads.
    if (marker <= 1 || marker == 0xff || restart) {
      continue;
    }
    ++at;
    if (marker == JpegSegment::kStartOfImage || marker == JpegSegment::kEndOfImage) {
      return JpegSegment{marker, {}, at};
    }
    if (at + 2 > bytes.size()) {
      break;
    }
    const std::size_t length = (std::size_t{bytes[at]} << 8) | bytes[at + 1];
    if (length < 2 || length > bytes.size() - at) {
      break;
    }
    return JpegSegment{marker, bytes.subspan(at + 2, length - 2), at + length};
  }
  return std::nullopt;
}

/// The offset just past the first picture's end mark, or nothing if it is cut or no JPEG. Segments
/// are skipped by their lengths, so the end of a thumbnail does not count.
inline std::optional<std::size_t> jpeg_end(std::span<const std::uint8_t> bytes) {
  if (!starts_as_jpeg(bytes)) {
    return std::nullopt;
  }
  auto segment = next_jpeg_segment(bytes, 2);
  // Another picture's start means that this one was cut.
  while (segment && segment->marker != JpegSegment::kStartOfImage) {
    if (segment->marker == JpegSegment::kEndOfImage) {
      return segment->end;
    }
    segment = next_jpeg_segment(bytes, segment->end);
  }
  return std::nullopt;
}

}  // namespace cudafilters
