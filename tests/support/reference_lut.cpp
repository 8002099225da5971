#include "tests/support/reference_lut.hpp"

#include <algorithm>

#include "tests/support/properties.hpp"

namespace test::reference {
namespace {

/// The entry below an input along each axis, and how far it is to the next.
struct Cell {
  std::array<int, 3> first{};
  Triple fraction{};
};

Cell cell_of(const Table& table, const Triple& rgb) {
  Cell cell;
  for (int axis = 0; axis < 3; ++axis) {
    const double along = (rgb[axis] - table.low[axis]) / (table.high[axis] - table.low[axis]);
    const double position = std::clamp(along, 0.0, 1.0) * (table.size - 1);
    cell.first[axis] = std::min(static_cast<int>(position), table.size - 2);
    cell.fraction[axis] = position - cell.first[axis];
  }
  return cell;
}

void add_entry(Triple& sum, const Table& cube, const std::array<int, 3>& at, double weight) {
  const Triple& entry = cube.entries[at[0] + (cube.size * (at[1] + (cube.size * at[2])))];
  for (int colour = 0; colour < 3; ++colour) {
    sum[colour] += weight * entry[colour];
  }
}

Triple linear(const Table& curves, const Triple& rgb) {
  const auto [first, fraction] = cell_of(curves, rgb);
  Triple result{};
  for (int colour = 0; colour < 3; ++colour) {
    result[colour] = ((1 - fraction[colour]) * curves.entries[first[colour]][colour]) +
                     (fraction[colour] * curves.entries[first[colour] + 1][colour]);
  }
  return result;
}

Triple trilinear(const Table& cube, const Triple& rgb) {
  const auto [first, fraction] = cell_of(cube, rgb);
  Triple sum{};
  for (int corner = 0; corner < 8; ++corner) {
    std::array<int, 3> at = first;
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const int step = (corner >> axis) & 1;
      at[axis] += step;
      weight *= step == 1 ? fraction[axis] : 1 - fraction[axis];
    }
    add_entry(sum, cube, at, weight);
  }
  return sum;
}

/// Walks from the cell's first corner to its last, along the axis of the largest fraction first.
Triple tetrahedral(const Table& cube, const Triple& rgb) {
  Cell cell = cell_of(cube, rgb);
  std::array axes{0, 1, 2};
  std::ranges::sort(axes,
                    [&](int one, int other) { return cell.fraction[one] > cell.fraction[other]; });
  Triple sum{};
  double remaining = 1;
  for (const int axis : axes) {
    add_entry(sum, cube, cell.first, remaining - cell.fraction[axis]);
    remaining = cell.fraction[axis];
    ++cell.first[axis];
  }
  add_entry(sum, cube, cell.first, remaining);
  return sum;
}

std::string row_of(const Triple& numbers) {
  return text_of({numbers.begin(), numbers.end()}, " ") + '\n';
}

std::string heading_of(const Table& table, const std::string& prefix, bool alone) {
  const std::string size = prefix + "SIZE " + std::to_string(table.size) + '\n';
  if (alone) {
    return size + "DOMAIN_MIN " + row_of(table.low) + "DOMAIN_MAX " + row_of(table.high);
  }
  return size + prefix + "INPUT_RANGE " + text_of({table.low[0], table.high[0]}, " ") + '\n';
}

}  // namespace

Table tabulate_curves(int size, const std::function<Triple(const Triple&)>& function) {
  Table table{size};
  for (int index = 0; index < size; ++index) {
    const double gray = index / (size - 1.0);
    table.entries.push_back(function({gray, gray, gray}));
  }
  return table;
}

Table tabulate_cube(int size, const std::function<Triple(const Triple&)>& function) {
  Table table{size};
  const double last = size - 1;
  for (int blue = 0; blue < size; ++blue) {
    for (int green = 0; green < size; ++green) {
      for (int red = 0; red < size; ++red) {
        table.entries.push_back(function({red / last, green / last, blue / last}));
      }
    }
  }
  return table;
}

std::string cube_file(const Lut& lut) {
  std::string text = lut.takes_video_range ? "LUT_IN_VIDEO_RANGE\n" : "";
  text += lut.gives_video_range ? "LUT_OUT_VIDEO_RANGE\n" : "";
  if (lut.curves.size != 0) {
    text += heading_of(lut.curves, "LUT_1D_", lut.cube.size == 0);
  }
  if (lut.cube.size != 0) {
    text += heading_of(lut.cube, "LUT_3D_", lut.curves.size == 0);
  }
  for (const Table* table : {&lut.curves, &lut.cube}) {
    for (const Triple& entry : table->entries) {
      text += row_of(entry);
    }
  }
  return text;
}

ExactImage look_up(const Image& in, const Lut& lut, const LutOptions& options,
                   const Triple& nudge) {
  const bool is_rgb = in.spec.is_rgb();
  const Colour colour = in.spec.is_yuv() ? options.colour : Colour{};
  const auto interpolate = options.interpolation == "trilinear" ? trilinear : tetrahedral;
  return map_pixels(in, nudge, [&](const Triple& values) {
    const Triple rgb = is_rgb ? values : to_rgb(values, colour);
    Triple coded = rgb;
    for (double& value : coded) {
      value = lut.takes_video_range ? (64 + (876 * value)) / 1023 : value;
    }
    const Triple shaped = lut.curves.size != 0 ? linear(lut.curves, coded) : coded;
    Triple result = lut.cube.size != 0 ? interpolate(lut.cube, shaped) : shaped;
    for (int index = 0; index < 3; ++index) {
      if (lut.gives_video_range) {
        result[index] = ((1023 * result[index]) - 64) / 876;
      }
      result[index] = rgb[index] + (options.strength * (result[index] - rgb[index]));
    }
    return is_rgb ? result : to_yuv(result, colour);
  });
}

std::string lut_difference(const Image& actual, const Image& in, const Lut& lut,
                           const LutOptions& options) {
  return difference_from_curve(
      actual, [&](const Triple& nudge) { return look_up(in, lut, options, nudge); });
}

}  // namespace test::reference
