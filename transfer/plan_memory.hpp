#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/plan/operation.hpp"
#include "transfer/residence.hpp"
#include "transfer/staging.hpp"
#include "transfer/surface.hpp"

namespace cudafilters {

/// An operation's tables and scratch memory on a device. The memory only grows, so that settings
/// which change with every frame soon allocate nothing.
class PlanMemory {
 public:
  [[nodiscard]] bool has_room_for(const Operation& operation) const;
  [[nodiscard]] Workspace workspace() const;

  /// Queues the tables' upload, unless they are there. Earlier work on the memory must come before
  /// that on the stream, and must have ended if there is no room.
  void load(const Residence& residence, const Operation& operation, StreamHandle stream);
  void release();

 private:
  std::shared_ptr<const std::vector<float>> tables_;
  StagingPages table_pages_;
  FencePtr table_pages_read_;
  Surface table_surface_;
  Surface scratch_surface_;
};

}  // namespace cudafilters
