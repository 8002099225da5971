#pragma once

#include <gst/video/video.h>

#include <array>
#include <string>

namespace test {

/// Adds a meta with that tag beside "video", which can be copied but not transformed. Returns its
/// name.
inline std::string add_copy_only_meta(GstBuffer* buffer, const std::string& tag) {
  std::string name = "TestMeta-" + tag;
  if (gst_meta_get_info(name.c_str()) == nullptr) {
    std::array<const gchar*, 3> tags{GST_META_TAG_VIDEO_STR, tag.c_str(), nullptr};
    const auto copy_only = [](GstBuffer* to, GstCustomMeta* meta, GstBuffer*, GQuark type, gpointer,
                              gpointer) -> gboolean {
      return GST_META_TRANSFORM_IS_COPY(type) &&
             gst_buffer_add_custom_meta(to, g_type_name(meta->meta.info->type)) != nullptr;
    };
    gst_meta_register_custom(name.c_str(), tags.data(), copy_only, nullptr, nullptr);
  }
  gst_buffer_add_custom_meta(buffer, name.c_str());
  return name;
}

}  // namespace test
