#include "core/ops/lookup.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/files/cube.hpp"
#include "core/steps/pixel_map.hpp"

namespace cudafilters {
namespace {

// Far past any colour, and small enough that no sum becomes infinite.
constexpr double kLargestEntry = 1e9;
constexpr double kLargestInput = std::numeric_limits<float>::max();
constexpr double kMostPerDomain = 1e30;

double from_video_range(double value) {
  return ((1023 * value) - 64) / 876;
}

/// Video range is folded into the table's domain and its entries, and so costs a frame nothing.
Lookup::Grid append(const Cube::Table& source, bool takes_video_range, bool gives_video_range,
                    Tables& tables) {
  const auto input = [&](double value) {
    return takes_video_range ? from_video_range(value) : value;
  };
  Lookup::Grid table{static_cast<float>(source.size)};
  for (int channel = 0; channel < 3; ++channel) {
    const double low = input(source.low[channel]);
    const double domain = input(source.high[channel]) - low;
    table.low[channel] = static_cast<float>(std::clamp(low, -kLargestInput, kLargestInput));
    table.per_domain[channel] = static_cast<float>(std::min(1 / domain, kMostPerDomain));
  }
  const auto output = [&](double value) {
    return static_cast<float>(std::clamp(gives_video_range ? from_video_range(value) : value,
                                         -kLargestEntry, kLargestEntry));
  };
  std::vector<TableColour> entries;
  entries.reserve(source.entries.size());
  for (const auto& [red, green, blue] : source.entries) {
    entries.push_back({output(red), output(green), output(blue)});
  }
  const bool is_lattice = std::cmp_greater(entries.size(), source.size);
  entries.resize(entries.size() + 1 + (is_lattice ? source.size * (source.size + 1) : 0));
  table.table = tables.append(entries);
  return table;
}

}  // namespace

LookupTables LookupTables::of(const Cube& cube) {
  Tables tables;
  const Lookup::Grid curves = append(cube.curves, cube.takes_video_range,
                                     cube.gives_video_range && cube.lattice.size == 0, tables);
  const Lookup::Grid lattice = append(cube.lattice, cube.takes_video_range && cube.curves.size == 0,
                                      cube.gives_video_range, tables);
  return {curves, lattice, std::move(tables).share()};
}

Operation lookup_operation(const Picture& picture, const LookupTables& tables,
                           Interpolation interpolation, double strength) {
  Operation operation = map_pixels(picture, picture.bounds(), picture,
                                   Lookup{.to_rgb = ColourMatrix::between(picture, unit_rgb()),
                                          .from_rgb = ColourMatrix::between(unit_rgb(), picture),
                                          .curves = tables.curves,
                                          .lattice = tables.lattice,
                                          .has_lattice = tables.lattice.size > 0,
                                          .interpolation = interpolation,
                                          .strength = static_cast<float>(strength)});
  operation.passes[0].tables = tables.entries;
  return operation;
}

}  // namespace cudafilters
