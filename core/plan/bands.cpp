#include "core/plan/bands.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace cudafilters {
namespace {

/// Column strips start at multiples of this many texels: whole tiles, and aligned accesses.
constexpr int kStripTexels = 128;
/// Where all planes are made at once, cuts also keep every format's texels and chroma blocks whole.
constexpr int kStripPixels = 192;
constexpr int kBandPixels = 2;
/// The bus slows down on copies whose rows are narrower.
constexpr int kMinStripBytes = 512;
/// More bands overlap better, but each costs about as long as moving this many bytes. The sum of
/// the two losses is least at the square root of the frame's size in these units.
constexpr double kBandOverheadBytes = 400e3;
constexpr double kRestedBandOverheadBytes = 2e6;
constexpr double kMaxBands = 16;

Orientation orientation_of(const Pass& pass) {
  if (const auto* turn = std::get_if<Turn>(&pass.step)) {
    return turn->orientation;
  }
  const auto* turn = std::get_if<Turn422>(&pass.step);
  return turn != nullptr ? turn->orientation : Orientation{};
}

bool goes_by_columns(const Pass& pass) {
  return pass.footprint ? pass.footprint->by_columns : orientation_of(pass).transpose;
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

Band band_by_footprint(const Pass& pass, Rect area) {
  Band band{&pass, area};
  for (const int plane : pass.inputs) {
    if (const Rect bytes = pass.footprint->reads(plane, area); bytes.height > 0) {
      band.reads.push_back({plane, bytes});
    }
  }
  for (const int plane : pass.outputs) {
    band.writes.push_back({plane, pass.footprint->output.bytes_of(plane, area)});
  }
  return band;
}

/// Has the band fetch the rows that it reads beyond those `fetched` so far, in each plane.
void add_fetches(Band& band, const Geometry& input, int count,
                 std::array<Span, kMaxPlanes>& fetched) {
  for (const Region& read : band.reads) {
    const Span before =
        fetched[read.plane].size() > 0 ? fetched[read.plane] : Span{read.bytes.y, read.bytes.y};
    const Span after = fetched[read.plane] = before.joined({read.bytes.y, read.bytes.bottom()});
    for (const Span rows : {Span{after.begin, before.begin}, Span{before.end, after.end}}) {
      // A band that needs many bands' worth takes them one by one, so staging overlaps the bus.
      const int parts = std::max(rows.size() * count / input.planes[read.plane].rows, 1);
      for (int part = 0; part < parts; ++part) {
        const int first = cut(rows.size(), part, parts);
        if (const int height = cut(rows.size(), part + 1, parts) - first; height > 0) {
          band.fetches.push_back(
              {read.plane, {read.bytes.x, rows.begin + first, read.bytes.width, height}});
        }
      }
    }
  }
}

Band band_by_orientation(const Operation& operation, const Pass& pass, Rect area) {
  const Orientation orientation = orientation_of(pass);
  const int rows_per_column = std::holds_alternative<Turn422>(pass.step) ? 2 : 1;
  Band band{&pass, area};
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

double frame_bytes(const Operation& operation) {
  double bytes = 0;
  for (const Pass& pass : operation.passes) {
    bytes += static_cast<double>(pass_bytes(operation, pass));
  }
  return bytes;
}

double frame_bands(const Operation& operation, Pace pace) {
  const double overhead = pace == Pace::busy ? kBandOverheadBytes : kRestedBandOverheadBytes;
  return std::min(std::sqrt(frame_bytes(operation) / overhead), kMaxBands);
}

}  // namespace

std::size_t pass_bytes(const Operation& operation, const Pass& pass) {
  std::size_t read = 0;
  for (const int plane : pass.inputs) {
    read += pass.footprint
                ? Region{plane, pass.footprint->reads(plane, {0, 0, pass.width, pass.height})}
                      .extent()
                      .bytes()
                : operation.input.planes[plane].bytes();
  }
  return std::max(read, bytes_of(operation.output, pass.outputs));
}

void cut_pass(const Operation& operation, const Pass& pass, int count, std::vector<Band>& bands) {
  const bool strips = goes_by_columns(pass);
  const int size = strips ? pass.width : pass.height;
  int unit = strips ? kStripTexels : 1;
  if (pass.footprint) {
    unit = strips ? kStripPixels : kBandPixels;
    count = std::clamp(size / pass.footprint->fewest_rows, 1, count);
  }
  const int units = divide_up(size, unit);
  const int parts = std::min(count, units);
  std::array<Span, kMaxPlanes> fetched{};
  for (int part = 0; part < parts; ++part) {
    const int first = cut(units, part, parts) * unit;
    const int length = std::min(cut(units, part + 1, parts) * unit, size) - first;
    const Rect area =
        strips ? Rect{first, 0, length, pass.height} : Rect{0, first, pass.width, length};
    bands.push_back(pass.footprint ? band_by_footprint(pass, area)
                                   : band_by_orientation(operation, pass, area));
    add_fetches(bands.back(), operation.input, parts, fetched);
  }
}

bool goes_whole(const Operation& operation, Pace pace) {
  return pace == Pace::rested && frame_bands(operation, pace) < 1.5;
}

int transfer_band_count(const Operation& operation, const Pass& pass, Pace pace) {
  const double share = static_cast<double>(pass_bytes(operation, pass)) / frame_bytes(operation);
  int count = static_cast<int>(std::lround(frame_bands(operation, pace) * share));
  if (goes_by_columns(pass)) {
    count = std::min(count, operation.output.planes[pass.outputs[0]].row_bytes / kMinStripBytes);
  }
  return std::max(count, 1);
}

}  // namespace cudafilters
