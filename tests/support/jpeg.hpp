// JPEGs made and read by libjpeg-turbo, which shares nothing with the plugin.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tests/support/image.hpp"

namespace test {

struct JpegStyle {
  struct Factors {
    int x = 1;
    int y = 1;
  };
  enum class Coding { baseline, own_tables, scan_each_component, progressive, arithmetic };

  /// Each component's sampling factors. One component is gray, and four are CMYK.
  std::vector<Factors> factors{{2, 1}, {}, {}};
  Coding coding = Coding::baseline;
  int restart_interval = 0;
  int quality = 85;
  bool rgb = false;
};

/// Every component of the picture has its full size.
Bytes encode_jpeg(std::span<const Component> picture, const JpegStyle& style);
/// Of waves, edges and grain that differ with the seed.
Bytes make_jpeg(int width, int height, const JpegStyle& style = {}, int seed = 0);
/// The samples as they were coded, with chroma at its own size. Nothing if libjpeg gives up.
std::optional<std::vector<Component>> decode_jpeg(std::span<const std::uint8_t> jpeg);

/// Where the first segment with that marker starts. Not for JPEGs with a thumbnail.
std::size_t find_marker(const Bytes& jpeg, std::uint8_t marker);
/// As many cameras send it, who rely on the standard's example tables.
Bytes without_huffman_tables(Bytes jpeg);

}  // namespace test
