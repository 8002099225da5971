#include "core/plan/bands.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace cudafilters {
namespace {

/// Column strips start at multiples of this many texels: whole tiles, and aligned accesses.
constexpr int kStripTexels = 128;
/// The bus slows down on copies whose rows are narrower.
constexpr int kMinStripBytes = 512;
/// More bands overlap better, but each costs about as long as moving this many bytes. The sum of
/// the two losses is least at the square root of the frame's size in these units.
constexpr double kBandOverheadBytes = 400e3;
constexpr double kMaxBands = 16;

Orientation orientation_of(const Pass& pass) {
  if (const auto* turn = std::get_if<Turn>(&pass.step)) {
    return turn->orientation;
  }
  const auto* turn = std::get_if<Turn422>(&pass.step);
  return turn != nullptr ? turn->orientation : Orientation{};
}

/// Where part `index` of `count` starts. The cuts are the same seen from either end, so the bands
/// of a flipped frame line up with those of the element before.
int cut(int size, int index, int count) {
  const auto share = [&](int parts) {
    return static_cast<int>(std::int64_t{size} * parts / count);
  };
  return 2 * index <= count ? share(index) : size - share(count - index);
}

Region rows_of(const Geometry& geometry, int plane, int first, int end) {
  return {plane, {0, first, geometry.planes[plane].row_bytes, end - first}};
}

Band whole_frame_band(const Operation& operation, const Pass& pass, int count) {
  Band band{&pass, {0, 0, pass.width, pass.height}, {}, {}};
  for (const int plane : pass.inputs) {
    const int rows = operation.input.planes[plane].rows;
    const int parts = std::min(count, rows);
    for (int part = 0; part < parts; ++part) {
      band.reads.push_back(
          rows_of(operation.input, plane, cut(rows, part, parts), cut(rows, part + 1, parts)));
    }
  }
  for (const int plane : pass.outputs) {
    band.writes.push_back(rows_of(operation.output, plane, 0, operation.output.planes[plane].rows));
  }
  return band;
}

Band band_for(const Operation& operation, const Pass& pass, Rect area) {
  const Orientation orientation = orientation_of(pass);
  const int rows_per_column = std::holds_alternative<Turn422>(pass.step) ? 2 : 1;
  Band band{&pass, area, {}, {}};
  for (const int plane : pass.inputs) {
    const int rows = operation.input.planes[plane].rows;
    const int first = orientation.transpose ? area.x * rows_per_column : area.y;
    const int end =
        orientation.transpose ? std::min(area.right() * rows_per_column, rows) : area.bottom();
    band.reads.push_back(orientation.reverse_rows
                             ? rows_of(operation.input, plane, rows - end, rows - first)
                             : rows_of(operation.input, plane, first, end));
  }
  for (const int plane : pass.outputs) {
    const int texel_bytes = operation.output.planes[plane].row_bytes / pass.width;
    band.writes.push_back(
        {plane, {area.x * texel_bytes, area.y, area.width * texel_bytes, area.height}});
  }
  return band;
}

std::size_t bytes_of(const Geometry& geometry, const std::vector<int>& planes) {
  std::size_t bytes = 0;
  for (const int plane : planes) {
    bytes += geometry.planes[plane].bytes();
  }
  return bytes;
}

}  // namespace

std::size_t pass_bytes(const Operation& operation, const Pass& pass) {
  return std::max(bytes_of(operation.input, pass.inputs), bytes_of(operation.output, pass.outputs));
}

void cut_pass(const Operation& operation, const Pass& pass, int count, std::vector<Band>& bands) {
  if (std::holds_alternative<UserCall>(pass.step)) {
    bands.push_back(whole_frame_band(operation, pass, count));
    return;
  }
  const bool strips = orientation_of(pass).transpose;
  const int units = strips ? divide_up(pass.width, kStripTexels) : pass.height;
  const int parts = std::min(count, units);
  for (int part = 0; part < parts; ++part) {
    const int first = cut(units, part, parts);
    const int end = cut(units, part + 1, parts);
    const int left = first * kStripTexels;
    const Rect area =
        strips ? Rect{left, 0, std::min(end * kStripTexels, pass.width) - left, pass.height}
               : Rect{0, first, pass.width, end - first};
    bands.push_back(band_for(operation, pass, area));
  }
}

int transfer_band_count(const Operation& operation, const Pass& pass) {
  double frame_bytes = 0;
  for (const Pass& each : operation.passes) {
    frame_bytes += static_cast<double>(pass_bytes(operation, each));
  }
  const double frame_bands = std::min(std::sqrt(frame_bytes / kBandOverheadBytes), kMaxBands);
  const double share = static_cast<double>(pass_bytes(operation, pass)) / frame_bytes;
  int count = static_cast<int>(std::lround(frame_bands * share));
  if (orientation_of(pass).transpose) {
    count = std::min(count, operation.output.planes[pass.outputs[0]].row_bytes / kMinStripBytes);
  }
  return std::max(count, 1);
}

}  // namespace cudafilters
