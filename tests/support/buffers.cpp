#include "tests/support/buffers.hpp"

#include <algorithm>
#include <stdexcept>

namespace test {

Owned<GstCaps> parse_caps(const std::string& text) {
  return Owned<GstCaps>(gst_caps_from_string(text.c_str()));
}

Spec spec_of(const GstCaps* caps) {
  GstVideoInfo info;
  if (caps == nullptr || gst_video_info_from_caps(&info, caps) == FALSE) {
    throw std::runtime_error("no video caps");
  }
  const GstVideoColorRange range = info.colorimetry.range;
  const Levels stated = range == GST_VIDEO_COLOR_RANGE_0_255 ? Levels::full : Levels::limited;
  return {GST_VIDEO_INFO_NAME(&info), info.width, info.height,
          range == GST_VIDEO_COLOR_RANGE_UNKNOWN ? Levels::usual : stated};
}

std::string field_of(const GstCaps* caps, const char* field) {
  const GValue* value = gst_structure_get_value(gst_caps_get_structure(caps, 0), field);
  return value != nullptr ? Owned<gchar>(gst_value_serialize(value)).get() : "";
}

Mapped::Mapped(GstBuffer* buffer, GstMapFlags flags) : buffer_(buffer) {
  if (gst_buffer_map(buffer, &info_, flags) == FALSE) {
    throw std::runtime_error("the buffer cannot be mapped");
  }
}

namespace {

Buffer filled_buffer(const Image& image, const Layout& layout) {
  Buffer buffer(gst_buffer_new_allocate(nullptr, layout.size, nullptr));
  const Mapped mapped(buffer.get(), GST_MAP_WRITE);
  std::ranges::fill(mapped.bytes(), 0xee);
  image.write(mapped.data(), layout);
  return buffer;
}

}  // namespace

Buffer make_buffer(const Image& image) {
  return filled_buffer(image, Layout::usual(image.spec));
}

Buffer make_buffer(const Image& image, const Layout& layout) {
  Buffer buffer = filled_buffer(image, layout);
  add_video_meta(buffer.get(), image.spec, layout);
  return buffer;
}

Buffer make_buffer(const Bytes& bytes) {
  return Buffer(gst_buffer_new_memdup(bytes.data(), bytes.size()));
}

void add_video_meta(GstBuffer* buffer, const Spec& spec, const Layout& layout) {
  Layout copy = layout;  // GStreamer 1.22 wants these writable.
  gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, spec.description().format,
                                 spec.width, spec.height, spec.plane_count(), copy.offset.data(),
                                 copy.stride.data());
}

Layout layout_of(GstBuffer* buffer, const Spec& spec) {
  Layout layout = Layout::usual(spec);
  if (const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer)) {
    std::ranges::copy(meta->offset, layout.offset.begin());
    std::ranges::copy(meta->stride, layout.stride.begin());
  } else if (gst_buffer_get_size(buffer) < layout.size) {
    throw std::runtime_error("the buffer is too short");
  }
  return layout;
}

void write_buffer(GstBuffer* buffer, const Image& image) {
  image.write(Mapped(buffer, GST_MAP_READWRITE).data(), layout_of(buffer, image.spec));
}

Image read_buffer(GstBuffer* buffer, const Spec& spec) {
  return Image::read(spec, Mapped(buffer, GST_MAP_READ).data(), layout_of(buffer, spec));
}

Image read_sample(GstSample* sample) {
  if (sample == nullptr) {
    throw std::runtime_error("no frame came");
  }
  return read_buffer(gst_sample_get_buffer(sample), spec_of(gst_sample_get_caps(sample)));
}

std::vector<std::string> template_formats(const char* element, bool cuda_memory) {
  const ObjectPtr<GstElement> instance(
      GST_ELEMENT(gst_object_ref_sink(gst_element_factory_make(element, nullptr))));
  const Owned<GstCaps> caps(
      gst_pad_template_get_caps(gst_element_get_pad_template(instance.get(), "src")));
  std::vector<std::string> names;
  for (guint index = 0; index < gst_caps_get_size(caps.get()); ++index) {
    const bool is_cuda = gst_caps_features_contains(gst_caps_get_features(caps.get(), index),
                                                    "memory:CUDAMemory") != FALSE;
    const GValue* list =
        gst_structure_get_value(gst_caps_get_structure(caps.get(), index), "format");
    for (guint item = 0; is_cuda == cuda_memory && item < gst_value_list_get_size(list); ++item) {
      names.emplace_back(g_value_get_string(gst_value_list_get_value(list, item)));
    }
  }
  return names;
}

}  // namespace test
