#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace cudafilters::media {

/// What stands before EXIF data in a JPEG, and for libexif.
constexpr std::array<std::uint8_t, 6> kExifMark{'E', 'x', 'i', 'f', 0, 0};

/// What a picture's file holds beside its pixels. Each part may be empty.
struct PictureDetails {
  std::vector<std::uint8_t> colour_profile;
  std::vector<std::uint8_t> exif;                         ///< From its TIFF header on.
  std::vector<std::pair<std::string, std::string>> text;  ///< By PNG's keywords, in UTF-8.
};

/// All empty if the file is not of the reader's format.
struct PictureHeader {
  std::int64_t width = 0;
  std::int64_t height = 0;
  PictureDetails details;
};

}  // namespace cudafilters::media
