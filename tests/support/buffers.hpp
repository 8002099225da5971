// Images to and from GStreamer buffers.
#pragma once

#include <gst/video/video.h>

#include <string>
#include <vector>

#include "gst/common/handles.hpp"
#include "tests/support/image.hpp"

namespace test {

using cudafilters::ObjectPtr;
using cudafilters::Owned;
using Buffer = Owned<GstBuffer>;

Owned<GstCaps> parse_caps(const std::string& text);
Spec spec_of(const GstCaps* caps);
/// A field of the first structure as text, or "" if there is none.
std::string field_of(const GstCaps* caps, const char* field);

/// A mapping that throws if it cannot be had.
class Mapped {
 public:
  Mapped(GstBuffer* buffer, GstMapFlags flags);
  Mapped(const Mapped&) = delete;
  Mapped& operator=(const Mapped&) = delete;
  ~Mapped() { gst_buffer_unmap(buffer_, &info_); }

  [[nodiscard]] std::uint8_t* data() const { return info_.data; }
  [[nodiscard]] std::span<std::uint8_t> bytes() const { return {info_.data, info_.size}; }

 private:
  GstBuffer* buffer_;
  GstMapInfo info_{};
};

/// Pageable memory in the default layout, with no meta.
Buffer make_buffer(const Image& image);
/// The same, with a video meta.
Buffer make_buffer(const Image& image, const Layout& layout);
/// Pageable memory with a copy of the bytes.
Buffer make_buffer(const Bytes& bytes);
void add_video_meta(GstBuffer* buffer, const Spec& spec, const Layout& layout);

Layout layout_of(GstBuffer* buffer, const Spec& spec);
void write_buffer(GstBuffer* buffer, const Image& image);
Image read_buffer(GstBuffer* buffer, const Spec& spec);
Image read_sample(GstSample* sample);

/// The formats that an element's source pad template lists, for system or for CUDA memory.
std::vector<std::string> template_formats(const char* element, bool cuda_memory = false);

}  // namespace test
