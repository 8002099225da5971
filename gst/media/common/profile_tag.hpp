// A colour profile travels with its frames as pngdec sends one: as an attachment in a tag event.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gst/common/handles.hpp"
#include "gst/common/mapped.hpp"

namespace cudafilters::media {

constexpr const char* kProfileType = "application/vnd.iccprofile";

inline Owned<GstEvent> new_profile_event(std::span<const std::uint8_t> profile) {
  const Owned<GstBuffer> bytes(gst_buffer_new_memdup(profile.data(), profile.size()));
  const Owned<GstCaps> type(gst_caps_new_empty_simple(kProfileType));
  const Owned<GstSample> sample(gst_sample_new(bytes.get(), type.get(), nullptr, nullptr));
  return Owned<GstEvent>(
      gst_event_new_tag(gst_tag_list_new(GST_TAG_ATTACHMENT, sample.get(), nullptr)));
}

/// Empty if the tag event has none.
inline std::vector<std::uint8_t> profile_in(GstEvent* event) {
  GstTagList* tags = nullptr;
  gst_event_parse_tag(event, &tags);
  GstSample* found = nullptr;
  for (guint at = 0; gst_tag_list_get_sample_index(tags, GST_TAG_ATTACHMENT, at, &found) != FALSE;
       ++at) {
    const Owned<GstSample> sample(found);
    const GstCaps* type = gst_sample_get_caps(found);
    if (type != nullptr && gst_caps_is_fixed(type) != FALSE &&
        gst_structure_has_name(gst_caps_get_structure(type, 0), kProfileType) != FALSE) {
      const MappedBytes profile(gst_sample_get_buffer(found));
      return {profile.bytes().begin(), profile.bytes().end()};
    }
  }
  return {};
}

}  // namespace cudafilters::media
