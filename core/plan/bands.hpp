// Cuts an operation into bands, so that threads can share it and transfers can overlap it.
#pragma once

#include <cstddef>
#include <vector>

#include "core/plan/operation.hpp"

namespace cudafilters {

/// A rectangle of one plane, in bytes and rows.
struct Region {
  int plane = 0;
  Rect bytes;

  [[nodiscard]] Extent extent() const { return {bytes.width, bytes.height}; }
  [[nodiscard]] bool shares_rows_with(const Region& other) const {
    return plane == other.plane && bytes.y < other.bytes.bottom() && other.bytes.y < bytes.bottom();
  }
  template <class Byte>
  [[nodiscard]] BasicPlane<Byte> in(const std::array<BasicPlane<Byte>, kMaxPlanes>& planes) const {
    return planes[plane].from(bytes.x, bytes.y);
  }
};

/// A band reads input rows, and writes whole output rows or, when transposing, columns. The bands
/// of an operation fetch each input byte that is needed once, and write each output byte once.
struct Band {
  const Pass* pass = nullptr;
  Rect area;  ///< In the units of the pass's width and height.
  std::vector<Region> reads;
  std::vector<Region> fetches;  ///< What it reads and the bands before it do not.
  std::vector<Region> writes;
};

/// The larger of what the pass reads and what it writes.
std::size_t pass_bytes(const Operation& operation, const Pass& pass);

/// Appends up to `count` bands of the pass.
void cut_pass(const Operation& operation, const Pass& pass, int count, std::vector<Band>& bands);

/// Whether a frame comes on the heels of the last, or after a rest, as a camera's do. A rest leaves
/// the CPU's caches cold, and then each call to the driver takes several times as long.
enum class Pace { busy, rested };

/// Whether overlapping the bus would save less than its calls cost.
bool goes_whole(const Operation& operation, Pace pace);

/// How many bands get a frame there and back soonest.
int transfer_band_count(const Operation& operation, const Pass& pass, Pace pace);

}  // namespace cudafilters
