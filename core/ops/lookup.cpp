#include "core/ops/lookup.hpp"

#include <algorithm>
#include <utility>

#include "core/files/cube.hpp"
#include "core/plan/operation.hpp"

namespace cudafilters {
namespace {

// Far past any colour, and small enough that no sum becomes infinite.
constexpr float kLargestEntry = 1e9F;
constexpr double kMostCellsPerUnit = 1e30;

Lookup::Table append(const Cube::Table& source, std::vector<float>& floats) {
  Lookup::Table table{static_cast<float>(source.size), static_cast<int>(floats.size()), source.low};
  for (int channel = 0; channel < 3; ++channel) {
    const double domain = double{source.high[channel]} - source.low[channel];
    table.cells_per_unit[channel] =
        static_cast<float>(std::min((source.size - 1) / domain, kMostCellsPerUnit));
  }
  for (const auto& entry : source.entries) {
    for (const float value : entry) {
      floats.push_back(std::clamp(value, -kLargestEntry, kLargestEntry));
    }
    floats.push_back(0);
  }
  return table;
}

}  // namespace

LookupTables LookupTables::of(const Cube& cube) {
  std::vector<float> floats;
  floats.reserve(kFloatsInTableColour * (cube.curves.entries.size() + cube.lattice.entries.size()));
  const Lookup::Table curves = append(cube.curves, floats);
  const Lookup::Table lattice = append(cube.lattice, floats);
  return {curves, lattice, std::make_shared<const std::vector<float>>(std::move(floats))};
}

Operation lookup_operation(const Picture& picture, const LookupTables& tables,
                           Interpolation interpolation, double strength) {
  static constexpr Format kUnitRgb{.name = "RGB of 0 to 1", .planes = {"R", "G", "B"}, .depth = 1};
  Operation operation = map_pixels(picture, picture.bounds(), picture,
                                   Lookup{.to_rgb = ColourMatrix::between(picture, {&kUnitRgb}),
                                          .from_rgb = ColourMatrix::between({&kUnitRgb}, picture),
                                          .curves = tables.curves,
                                          .lattice = tables.lattice,
                                          .interpolation = interpolation,
                                          .strength = static_cast<float>(strength)});
  operation.tables = tables.entries;
  return operation;
}

}  // namespace cudafilters
