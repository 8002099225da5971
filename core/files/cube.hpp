// Colour tables in .cube files, as Adobe specifies them and as DaVinci Resolve writes them.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace cudafilters {

struct Cube {
  struct Table {
    int size = 0;  ///< Along each axis, or 0 if the file has no such table.
    /// The inputs that the first and the last entry stand for, in each channel. `low < high`.
    std::array<float, 3> low{0, 0, 0};
    std::array<float, 3> high{1, 1, 1};
    std::vector<std::array<float, 3>> entries;  ///< All are finite.
  };

  Table curves;   ///< The 1D table. It comes first if there are both.
  Table lattice;  ///< The 3D table, with red changing fastest.
  /// Resolve's flags: whether the tables take, and give, black and white as 64 and 940 of 1023.
  bool takes_video_range = false;
  bool gives_video_range = false;

  /// Both throw an Error that names the file, the cause and, where one is at fault, the line.
  static Cube from_text(const std::string& name, std::string_view text);
  static Cube from_file(const std::string& path);
};

}  // namespace cudafilters
