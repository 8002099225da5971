#include "gst/device/buffer_access.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "gst/device/frame_memory.hpp"
#include "gst/device/pooled_memory.hpp"

namespace cudafilters {
namespace {

/// The memories that a plane lies in, and how far into the first its first row is.
struct MemoryRange {
  guint first = 0;
  guint count = 0;
  gsize first_row = 0;
};

MemoryRange memories_of(GstBuffer* buffer, const PlaneLayout& plane) {
  MemoryRange range;
  gsize skip = 0;
  if (gst_buffer_find_memory(buffer, plane.begin, plane.end - plane.begin, &range.first,
                             &range.count, &skip) == FALSE) {
    throw Error(Error::Kind::bad_input, "The buffer has no memory for one of its planes");
  }
  range.first_row = skip + (plane.first_row - plane.begin);
  return range;
}

}  // namespace

BufferAccess::Map::~Map() {
  if (buffer != nullptr) {
    gst_buffer_unmap(buffer, &info);
  }
}

std::uint8_t* BufferAccess::Map::open(GstBuffer* from, guint first_memory, guint memories,
                                      GstMapFlags flags) {
  if (gst_buffer_map_range(from, first_memory, static_cast<gint>(memories), &info, flags) ==
      FALSE) {
    throw Error(Error::Kind::bad_input, "The buffer cannot be mapped");
  }
  buffer = from;
  return info.data;
}

BufferAccess::BufferAccess(GstBuffer* buffer, const VideoStream& stream, GstMapFlags flags,
                           const GpuAccess* gpu) {
  const int plane_count = stream.picture.format->plane_count();
  const auto device = gpu != nullptr && gst_buffer_n_memory(buffer) == 1
                          ? gpu->device_mapping(gst_buffer_peek_memory(buffer, 0))
                          : std::nullopt;
  const BufferLayout layout = locate_planes(buffer, stream, device ? *device->layout : stream.info);

  if (device) {
    std::uint8_t* memory =
        maps_[0].open(buffer, 0, 1, static_cast<GstMapFlags>(flags | device->flag));
    for (int plane = 0; plane < plane_count; ++plane) {
      endpoint_.planes[plane] = {memory + layout[plane].first_row, layout[plane].stride};
    }
    endpoint_.on_device = true;
    endpoint_.stream = device->stream;
  } else if (gpu == nullptr || !find_frame(buffer, layout, plane_count)) {
    for (int plane = 0; gpu != nullptr && plane < plane_count; ++plane) {
      const MemoryRange range = memories_of(buffer, layout[plane]);
      maps_[plane].is_pooled =
          range.count == 1 && is_pooled(buffer, gst_buffer_peek_memory(buffer, range.first));
    }
    for (int plane = 0; plane < plane_count; ++plane) {
      // Found anew for each plane, since a map of several memories may merge them.
      const MemoryRange range = memories_of(buffer, layout[plane]);
      endpoint_.planes[plane] = {
          maps_[plane].open(buffer, range.first, range.count, flags) + range.first_row,
          layout[plane].stride};
    }
  }
}

void BufferAccess::find_pinned(InPlacePins& pins) {
  if (endpoint_.on_device || endpoint_.frame != nullptr || !runs_downward(endpoint_.planes)) {
    return;
  }
  std::array<std::uint8_t*, kMaxPlanes> pinned{};
  Planes planes = endpoint_.planes;
  bool all_pinned = true;
  for (int plane = 0; plane < kMaxPlanes && maps_[plane].buffer != nullptr; ++plane) {
    const Map& map = maps_[plane];
    // A map may be of a copy, such as several memories merged, that ends with the map.
    if (!holds(map.buffer, map.info.memory) ||
        !LastingPages::exist_for(map.info.memory, map.is_pooled)) {
      return;
    }
    const auto first_of_memory =
        std::ranges::find(maps_, map.info.memory,
                          [](const Map& each) { return each.info.memory; }) -
        maps_.begin();
    pinned[plane] = first_of_memory < plane ? pinned[first_of_memory]
                                            : pins.find(map.info, gst_buffer_get_size(map.buffer));
    if (pinned[plane] != nullptr) {
      planes[plane].data = pinned[plane] + (planes[plane].data - map.info.data);
    } else {
      all_pinned = false;
    }
  }
  if (all_pinned) {
    endpoint_.planes = planes;
    endpoint_.pinned_in_place = true;
  }
}

bool BufferAccess::find_frame(GstBuffer* buffer, const BufferLayout& layout, int plane_count) {
  Endpoint found;
  for (int plane = 0; plane < plane_count; ++plane) {
    const MemoryRange range = memories_of(buffer, layout[plane]);
    GstMemory* memory = gst_buffer_peek_memory(buffer, range.first);
    Frame* frame = frame_of(memory);
    if (frame == nullptr || range.count != 1 || (plane > 0 && frame != found.frame)) {
      return false;
    }
    found.frame = frame;
    found.planes[plane] = {frame->host().data() + memory->offset + range.first_row,
                           layout[plane].stride};
  }
  endpoint_ = found;
  return true;
}

}  // namespace cudafilters
