#pragma once

#include <gst/gst.h>

#include <array>
#include <span>

#include "gst/device/buffer_layout.hpp"
#include "gst/device/gpu_access.hpp"
#include "gst/device/in_place_pins.hpp"
#include "transfer/endpoint.hpp"

namespace cudafilters {

/// A buffer's pixels, for as long as this lives.
class BufferAccess {
 public:
  /// With no `gpu` they are mapped for the CPU. With one, each buffer is taken as it comes,
  /// whatever the caps say: CUDA memory stays on the device, and our own frames are not mapped.
  BufferAccess(GstBuffer* buffer, const VideoStream& stream, GstMapFlags flags,
               const GpuAccess* gpu);

  /// Moves the endpoint to pinned pages, if the buffer is somebody else's and all of it has them.
  void find_pinned(InPlacePins& pins);

  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }
  /// All of the memory, padding too, if the endpoint is on the device.
  [[nodiscard]] std::span<std::uint8_t> device_memory() const {
    return {maps_[0].info.data, maps_[0].info.size};
  }

 private:
  struct Map {
    GstBuffer* buffer = nullptr;
    GstMapInfo info{};
    bool is_pooled = false;

    Map() = default;
    Map(const Map&) = delete;
    Map& operator=(const Map&) = delete;
    ~Map();

    std::uint8_t* open(GstBuffer* from, guint first_memory, guint memories, GstMapFlags flags);
  };

  bool find_frame(GstBuffer* buffer, const BufferLayout& layout, int plane_count);

  std::array<Map, kMaxPlanes> maps_;
  Endpoint endpoint_;
};

}  // namespace cudafilters
