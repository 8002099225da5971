#include "gst/elements/directed_filter.hpp"

#include <gst/video/videodirection.h>

#include <utility>

#include "core/error.hpp"
#include "gst/debug.hpp"

namespace cudafilters {
namespace {

/// In the order of GstVideoOrientationMethod.
constexpr std::array<Orientation, GST_VIDEO_ORIENTATION_AUTO> kOrientations{{
    {},
    {.reverse_rows = true, .transpose = true},
    {.reverse_columns = true, .reverse_rows = true},
    {.reverse_columns = true, .transpose = true},
    {.reverse_columns = true},
    {.reverse_rows = true},
    {.transpose = true},
    {.reverse_columns = true, .reverse_rows = true, .transpose = true},
}};

GstTagList* tags_of(GstEvent* event) {
  GstTagList* tags = nullptr;
  gst_event_parse_tag(event, &tags);
  return tags;
}

}  // namespace

bool DirectedFilter::set_direction(const GValue* value) {
  const auto direction = static_cast<Direction>(g_value_get_enum(value));
  if (direction == GST_VIDEO_ORIENTATION_CUSTOM) {
    GST_WARNING("video-direction=custom means nothing here, and is ignored");
    return false;
  }
  return direction_.exchange(direction) != direction;
}

Orientation DirectedFilter::orientation() const {
  const Direction direction = direction_;
  return kOrientations.at(direction == GST_VIDEO_ORIENTATION_AUTO ? tagged_.load() : direction);
}

/// Tags come after the caps.
std::optional<Effect> DirectedFilter::foreseen_effect() const {
  if (direction_ != GST_VIDEO_ORIENTATION_AUTO) {
    return std::nullopt;
  }
  return turning({.transpose = !kOrientations.at(tagged_).transpose});
}

bool DirectedFilter::apply_changes(GstPad* source_pad) {
  const bool automatic = direction_ == GST_VIDEO_ORIENTATION_AUTO;
  // Downstream still has the tag as the earlier setting left it.
  if (std::exchange(follows_tag_, automatic) != automatic) {
    for (const OrientationTag& tag : tags_) {
      if (tag.event) {
        gst_pad_push_event(source_pad, outgoing(tag).release());
      }
    }
  }
  return false;
}

Owned<GstEvent> DirectedFilter::downstream_event(Owned<GstEvent> event) {
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_STREAM_START) {
    const gchar* id = nullptr;
    gst_event_parse_stream_start(event.get(), &id);
    if (id == nullptr || std::exchange(stream_id_, id) != id) {
      forget_tags();
    }
  }
  if (GST_EVENT_TYPE(event.get()) != GST_EVENT_TAG) {
    return event;
  }
  GstTagList* tags = tags_of(event.get());
  // An event replaces the earlier tags of its scope.
  OrientationTag& tag = tags_.at(gst_tag_list_get_scope(tags));
  tag = {};
  if (const gchar* name = nullptr;
      gst_tag_list_peek_string_index(tags, GST_TAG_IMAGE_ORIENTATION, 0, &name) != FALSE) {
    Direction direction = GST_VIDEO_ORIENTATION_IDENTITY;
    const bool known = gst_video_orientation_from_tag(tags, &direction) != FALSE;
    tag = {std::move(event), known ? std::optional(direction) : std::nullopt, name};
    event = outgoing(tag);
  }
  // The stream's own tag counts before the file's.
  const OrientationTag& decisive =
      tags_[GST_TAG_SCOPE_STREAM].event ? tags_[GST_TAG_SCOPE_STREAM] : tags_[GST_TAG_SCOPE_GLOBAL];
  tagged_ = decisive.direction.value_or(GST_VIDEO_ORIENTATION_IDENTITY);
  return event;
}

void DirectedFilter::forget_tags() {
  tags_ = {};
  tagged_ = GST_VIDEO_ORIENTATION_IDENTITY;
}

Owned<GstEvent> DirectedFilter::outgoing(const OrientationTag& tag) const {
  if (follows_tag_ && tag.direction) {
    GstTagList* upright = gst_tag_list_copy(tags_of(tag.event.get()));
    gst_tag_list_add(upright, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0",
                     nullptr);
    return Owned<GstEvent>(gst_event_new_tag(upright));
  }
  if (follows_tag_) {
    reporter_->warn(Error(Error::Kind::bad_input, "The image-orientation tag \"" + tag.name +
                                                      "\" is unknown; the picture stays as it is"));
  }
  return Owned<GstEvent>(gst_event_ref(tag.event.get()));
}

GType register_directed_type(const FilterClass& description) {
  const GType type = register_filter_type(description);
  constexpr GInterfaceInfo kNoMethods{};
  g_type_add_interface_static(type, GST_TYPE_VIDEO_DIRECTION, &kNoMethods);
  return type;
}

}  // namespace cudafilters
