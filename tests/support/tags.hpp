// The image-orientation tag, on its way into a chain and out of it.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <string>
#include <utility>

#include "tests/support/harness.hpp"

namespace test {

/// Each tag, and the direction that stands its picture upright.
constexpr std::array<std::pair<const char*, const char*>, 8> kTaggedDirections{{
    {"rotate-90", "90r"},
    {"rotate-180", "180"},
    {"rotate-270", "90l"},
    {"flip-rotate-0", "horiz"},
    {"flip-rotate-90", "ur-ll"},
    {"flip-rotate-180", "vert"},
    {"flip-rotate-270", "ul-lr"},
    {"rotate-0", "identity"},
}};

/// With a title beside it, which must go on too.
inline GstEvent* orientation_event(const char* name, GstTagScope scope = GST_TAG_SCOPE_STREAM) {
  GstTagList* tags =
      gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, name, GST_TAG_TITLE, "kept", nullptr);
  gst_tag_list_set_scope(tags, scope);
  return gst_event_new_tag(tags);
}

inline void send_orientation(const Harness& harness, const char* name,
                             GstTagScope scope = GST_TAG_SCOPE_STREAM) {
  gst_harness_push_event(harness.get(), orientation_event(name, scope));
}

inline std::string orientation_downstream(const Harness& harness) {
  const Owned<GstEvent> event(gst_pad_get_sticky_event(harness.get()->sinkpad, GST_EVENT_TAG, 0));
  GstTagList* tags = nullptr;
  gst_event_parse_tag(event.get(), &tags);
  EXPECT_EQ(gst_tag_list_n_tags(tags), 2);
  const gchar* name = "";
  gst_tag_list_peek_string_index(tags, GST_TAG_IMAGE_ORIENTATION, 0, &name);
  return name;
}

}  // namespace test
