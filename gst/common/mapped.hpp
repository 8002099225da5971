// A buffer's bytes or a frame's planes, for as long as the object lives.
#pragma once

#include <gst/video/video.h>

#include <cstdint>
#include <span>

#include "core/error.hpp"

namespace cudafilters {

class MappedBytes {
 public:
  explicit MappedBytes(GstBuffer* buffer) : buffer_(buffer) {
    if (gst_buffer_map(buffer, &map_, GST_MAP_READ) == FALSE) {
      refuse_input("A buffer cannot be read");
    }
  }
  MappedBytes(const MappedBytes&) = delete;
  MappedBytes& operator=(const MappedBytes&) = delete;
  ~MappedBytes() { gst_buffer_unmap(buffer_, &map_); }

  [[nodiscard]] std::span<const std::uint8_t> bytes() const { return {map_.data, map_.size}; }

 private:
  GstBuffer* buffer_;
  GstMapInfo map_{};
};

class MappedFrame {
 public:
  MappedFrame(const GstVideoInfo& info, GstBuffer* buffer, GstMapFlags use) {
    if (gst_video_frame_map(&frame_, &info, buffer, use) == FALSE) {
      refuse_input("A buffer does not hold the frame that its caps describe");
    }
  }
  MappedFrame(const MappedFrame&) = delete;
  MappedFrame& operator=(const MappedFrame&) = delete;
  ~MappedFrame() { gst_video_frame_unmap(&frame_); }

  [[nodiscard]] const GstVideoInfo& info() const { return frame_.info; }
  [[nodiscard]] std::uint8_t* row(int row, int plane = 0) const {
    return static_cast<std::uint8_t*>(frame_.data[plane]) +
           std::ptrdiff_t{row} * frame_.info.stride[plane];
  }

 private:
  GstVideoFrame frame_{};
};

}  // namespace cudafilters
