#pragma once

#include <algorithm>

#include "core/image/view.hpp"
#include "transfer/device.hpp"

namespace cudafilters {

/// A frame's planes, one below the other at the width of the widest.
inline Extent stacked(const Geometry& geometry) {
  Extent whole;
  for (const Extent& plane : geometry.planes) {
    whole = {std::max(whole.row_bytes, plane.row_bytes), whole.rows + plane.rows};
  }
  return whole;
}

inline Planes stack_planes(Plane whole, const Geometry& geometry) {
  Planes planes{};
  int row = 0;
  for (int plane = 0; plane < geometry.plane_count; ++plane) {
    planes[plane] = whole.from(0, row);
    row += geometry.planes[plane].rows;
  }
  return planes;
}

/// A frame in pitched device memory.
class Surface {
 public:
  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  [[nodiscard]] const Planes& planes() const { return planes_; }

  /// Allocates, unless it has this geometry already. No queued work may be using it.
  void reshape(Device& device, const Geometry& geometry) {
    if (geometry != geometry_) {
      *this = {};
      const Plane whole = device.allocate(stacked(geometry));
      memory_ = {whole.data, {&device}};
      planes_ = stack_planes(whole, geometry);
      geometry_ = geometry;
    }
  }

 private:
  DeviceMemory memory_;
  Geometry geometry_;
  Planes planes_{};
};

}  // namespace cudafilters
