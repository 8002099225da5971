#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/plan/operation.hpp"
#include "transfer/device.hpp"
#include "transfer/staging.hpp"
#include "transfer/surface.hpp"

namespace cudafilters {

/// An operation's tables and scratch memory on a device. The memory only grows, so that settings
/// which change with every frame soon allocate nothing.
class PlanMemory {
 public:
  [[nodiscard]] bool holds(const Operation& operation) const { return operation.tables == tables_; }
  [[nodiscard]] Workspace workspace() const;

  /// Returns when the tables are there. No queued work may be using the memory.
  void load(Device& device, const Operation& operation, StreamHandle stream);
  void release();

 private:
  std::shared_ptr<const std::vector<float>> tables_;
  StagingPages table_pages_;
  Surface table_surface_;
  Surface scratch_surface_;
};

}  // namespace cudafilters
