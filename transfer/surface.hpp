#pragma once

#include "core/image/view.hpp"
#include "transfer/device.hpp"

namespace cudafilters {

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
