#include "transfer/plan_memory.hpp"

#include <algorithm>
#include <cstring>

namespace cudafilters {
namespace {

/// The surface's own geometry if that is large enough, or else one row with some room to grow.
Geometry room_for(std::size_t floats, const Surface& surface) {
  const auto bytes = static_cast<int>(floats * sizeof(float));
  return bytes <= surface.geometry().planes[0].row_bytes
             ? surface.geometry()
             : Geometry{1, {{{bytes + (bytes / 8), 1}}}};
}

}  // namespace

Workspace PlanMemory::workspace() const {
  return {reinterpret_cast<const float*>(table_surface_.planes()[0].data),
          reinterpret_cast<float*>(scratch_surface_.planes()[0].data)};
}

void PlanMemory::load(Device& device, const Operation& operation, StreamHandle stream) {
  tables_.reset();
  const std::vector<float>& tables = *operation.tables;
  scratch_surface_.reshape(device, room_for(operation.device_scratch_floats, scratch_surface_));
  table_surface_.reshape(device, room_for(tables.size(), table_surface_));
  table_pages_.reshape(device, table_surface_.geometry());

  const Extent extent{static_cast<int>(tables.size() * sizeof(float)), 1};
  std::memcpy(table_pages_.planes()[0].data, tables.data(), extent.bytes());
  device.upload(table_pages_.planes()[0], table_surface_.planes()[0], extent, stream);
  device.finish_stream(stream);
  tables_ = operation.tables;
}

void PlanMemory::release() {
  tables_.reset();
  table_pages_.release();
  table_surface_ = {};
  scratch_surface_ = {};
}

}  // namespace cudafilters
