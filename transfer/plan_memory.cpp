#include "transfer/plan_memory.hpp"

#include <cstring>
#include <utility>

namespace cudafilters {
namespace {

bool holds(const Surface& surface, std::size_t floats) {
  return std::cmp_less_equal(floats * sizeof(float), surface.geometry().planes[0].row_bytes);
}

/// The surface's own geometry if that is large enough, or else one row with some room to grow.
Geometry room_for(std::size_t floats, const Surface& surface) {
  const auto bytes = static_cast<int>(floats * sizeof(float));
  return holds(surface, floats) ? surface.geometry() : Geometry{1, {{{bytes + (bytes / 8), 1}}}};
}

}  // namespace

bool PlanMemory::has_room_for(const Operation& operation) const {
  return holds(table_surface_, operation.tables->size()) &&
         holds(scratch_surface_, operation.device_scratch_floats);
}

Workspace PlanMemory::workspace() const {
  return {reinterpret_cast<const float*>(table_surface_.planes()[0].data),
          reinterpret_cast<float*>(scratch_surface_.planes()[0].data)};
}

void PlanMemory::load(const Residence& residence, const Operation& operation, StreamHandle stream) {
  if (operation.tables == tables_) {
    return;
  }
  tables_.reset();
  if (table_pages_read_) {
    table_pages_read_->wait();
  }
  Device& device = residence.device();
  const std::vector<float>& tables = *operation.tables;
  scratch_surface_.reshape(device, room_for(operation.device_scratch_floats, scratch_surface_));
  table_surface_.reshape(device, room_for(tables.size(), table_surface_));
  table_pages_.reshape(device, table_surface_.geometry());

  const Extent extent{static_cast<int>(tables.size() * sizeof(float)), 1};
  std::memcpy(table_pages_.planes()[0].data, tables.data(), extent.bytes());
  device.upload(table_pages_.planes()[0], table_surface_.planes()[0], extent, stream);
  table_pages_read_ = residence.fence(stream);
  tables_ = operation.tables;
}

void PlanMemory::release() {
  tables_.reset();
  table_pages_read_.reset();
  table_pages_.release();
  table_surface_ = {};
  scratch_surface_ = {};
}

}  // namespace cudafilters
