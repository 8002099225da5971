// The pinned pages that stand between pageable memory and the bus.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/plan/bands.hpp"
#include "cpu/workers.hpp"
#include "transfer/device.hpp"
#include "transfer/host_pages.hpp"

namespace cudafilters {

class StagingPages {
 public:
  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  [[nodiscard]] const Planes& planes() const { return planes_; }

  /// Allocates, and pins if it can, unless it has this geometry already. No queued work may be
  /// using it.
  void reshape(Device& device, const Geometry& geometry);
  void release();

 private:
  std::optional<HostPages> pages_;
  Pinning pinning_;
  Geometry geometry_;
  Planes planes_{};
};

/// Copies regions on the worker threads, in order, so that the first can be sent while the later
/// ones are still being copied. Destroying it finishes the copy.
class ParallelCopy {
 public:
  using CopyRows = void (*)(ConstPlane from, Plane to, Extent extent);

  ParallelCopy(cpu::Workers& workers, int threads, CopyRows copy, std::span<const Region> regions,
               const ConstPlanes& from, const Planes& to);

  void wait_for_next_region();

 private:
  std::vector<Region> pieces_;
  std::vector<int> region_ends_;
  std::size_t regions_done_ = 0;
  std::optional<cpu::Workers::Batch> batch_;
};

}  // namespace cudafilters
