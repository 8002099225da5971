#include "gst/base/video_direction.hpp"

#include <gst/video/videodirection.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "core/error.hpp"
#include "gst/caps/graph.hpp"
#include "gst/common/debug.hpp"

namespace cudafilters {
namespace {

/// In the order of GstVideoOrientationMethod.
constexpr std::array<Orientation, GST_VIDEO_ORIENTATION_AUTO> kTurns{{
    {},
    {.reverse_rows = true, .transpose = true},
    {.reverse_columns = true, .reverse_rows = true},
    {.reverse_columns = true, .transpose = true},
    {.reverse_columns = true},
    {.reverse_rows = true},
    {.transpose = true},
    {.reverse_columns = true, .reverse_rows = true, .transpose = true},
}};
constexpr std::array<const char*, kTurns.size()> kTagNames{
    "rotate-0",      "rotate-90",       "rotate-180",      "rotate-270",
    "flip-rotate-0", "flip-rotate-180", "flip-rotate-270", "flip-rotate-90"};

std::size_t index_of(Orientation turn) {
  return std::ranges::find(kTurns, turn) - kTurns.begin();
}

/// The one turn that does both.
Orientation in_sequence(Orientation first, Orientation second) {
  if (first.transpose) {
    std::swap(second.reverse_columns, second.reverse_rows);
  }
  return {first.reverse_columns != second.reverse_columns,
          first.reverse_rows != second.reverse_rows, first.transpose != second.transpose};
}

Orientation undoing(Orientation turn) {
  if (turn.transpose) {
    std::swap(turn.reverse_columns, turn.reverse_rows);
  }
  return turn;
}

GstTagList* tags_of(GstEvent* event) {
  GstTagList* tags = nullptr;
  gst_event_parse_tag(event, &tags);
  return tags;
}

/// Null if there is none.
const gchar* orientation_in(GstEvent* tag_event) {
  const gchar* name = nullptr;
  gst_tag_list_peek_string_index(tags_of(tag_event), GST_TAG_IMAGE_ORIENTATION, 0, &name);
  return name;
}

std::optional<Orientation> turn_named(const gchar* name) {
  const auto* known = std::ranges::find(kTagNames, std::string_view(name != nullptr ? name : ""));
  return known != kTagNames.end() ? std::optional(kTurns.at(known - kTagNames.begin()))
                                  : std::nullopt;
}

std::optional<Orientation> turn_stored_on(GstPad* pad) {
  for (guint index = 0;; ++index) {
    const Owned<GstEvent> event(gst_pad_get_sticky_event(pad, GST_EVENT_TAG, index));
    if (!event || orientation_in(event.get()) != nullptr) {
      return event ? turn_named(orientation_in(event.get())) : std::nullopt;
    }
  }
}

bool uses_up_the_tag(GstElement* element) {
  VideoDirection::Method method = GST_VIDEO_ORIENTATION_IDENTITY;
  if (GST_IS_VIDEO_DIRECTION(element)) {
    g_object_get(element, "video-direction", &method, nullptr);
  }
  return method == GST_VIDEO_ORIENTATION_AUTO;
}

bool is_interlaced(GstEvent* caps_event) {
  GstCaps* caps = nullptr;
  gst_event_parse_caps(caps_event, &caps);
  const gchar* mode = gst_structure_get_string(gst_caps_get_structure(caps, 0), "interlace-mode");
  return mode != nullptr && g_strcmp0(mode, "progressive") != 0;
}

}  // namespace

bool VideoDirection::set(Method& wanted) {
  if (wanted == GST_VIDEO_ORIENTATION_CUSTOM) {
    GST_WARNING("video-direction=custom means nothing here, and is ignored");
    wanted = method_;
  }
  return method_.exchange(wanted) != wanted;
}

VideoDirection::Turns VideoDirection::turns() const {
  return turns_for(kTurns.at(tagged_));
}

VideoDirection::Turns VideoDirection::turns_for(Orientation tagged) const {
  if (const Method method = method_; method != GST_VIDEO_ORIENTATION_AUTO) {
    return {.done = kTurns.at(method)};
  }
  const bool is_left =
      tagged.transpose && is_interlaced_ && sideways_fields_ == SidewaysFields::leave_with_tag;
  return {.done = is_left ? Orientation{} : tagged, .upright = tagged};
}

std::optional<VideoDirection::Turns> VideoDirection::announced_turns(GstPad* sink_pad) const {
  if (!is_automatic() || tags_[GST_TAG_SCOPE_STREAM].event || tags_[GST_TAG_SCOPE_GLOBAL].event) {
    return std::nullopt;
  }
  std::optional<Orientation> tagged;
  walk(sink_pad, [&](const Neighbour& neighbour) {
    if (tagged || neighbour.far_pads.size() != 1 || uses_up_the_tag(neighbour.element.get())) {
      return false;
    }
    tagged = turn_stored_on(neighbour.far_pads[0].get());
    return !tagged;
  });
  return tagged ? std::optional(turns_for(*tagged)) : std::nullopt;
}

Owned<GstEvent> VideoDirection::pass(Owned<GstEvent> event) {
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_TAG) {
    return pass_tags(std::move(event));
  }
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_CAPS) {
    is_interlaced_ = is_interlaced(event.get());
  } else if (stream_.changes_with(event.get())) {
    forget_tags();
  }
  return event;
}

Owned<GstEvent> VideoDirection::pass_tags(Owned<GstEvent> event) {
  // An event replaces the earlier tags of its scope.
  Tag& tag = tags_.at(gst_tag_list_get_scope(tags_of(event.get())));
  tag = {};
  if (const gchar* name = orientation_in(event.get())) {
    tag = {std::exchange(event, nullptr), turn_named(name)};
  }
  // The stream's own tag counts before the file's.
  const Tag& decisive =
      tags_[GST_TAG_SCOPE_STREAM].event ? tags_[GST_TAG_SCOPE_STREAM] : tags_[GST_TAG_SCOPE_GLOBAL];
  tagged_ = static_cast<Method>(index_of(decisive.turn.value_or(Orientation{})));
  return event ? std::move(event) : outgoing(tag);
}

std::vector<Owned<GstEvent>> VideoDirection::corrected_tags() {
  std::vector<Owned<GstEvent>> corrected;
  for (Tag& tag : tags_) {
    warn_if_unknown(tag);
    if (tag.turn && tag.sent != left_to_do(*tag.turn)) {
      corrected.push_back(outgoing(tag));
    }
  }
  return corrected;
}

/// A fixed turn is meant for the picture as it is shown, and is done to it as it is stored.
Orientation VideoDirection::left_to_do(Orientation tagged) const {
  const auto [done, upright] = turns();
  if (is_automatic()) {
    return done == upright ? Orientation{} : tagged;
  }
  return in_sequence(in_sequence(undoing(done), tagged), done);
}

Owned<GstEvent> VideoDirection::outgoing(Tag& tag) const {
  warn_if_unknown(tag);
  if (tag.turn) {
    tag.sent = left_to_do(*tag.turn);
  }
  if (!tag.turn || tag.sent == *tag.turn) {
    return Owned<GstEvent>(gst_event_ref(tag.event.get()));
  }
  GstTagList* tags = gst_tag_list_copy(tags_of(tag.event.get()));
  gst_tag_list_add(tags, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION,
                   kTagNames.at(index_of(tag.sent)), nullptr);
  return Owned<GstEvent>(gst_event_new_tag(tags));
}

void VideoDirection::warn_if_unknown(Tag& tag) const {
  if (tag.event && !tag.turn && is_automatic() && !std::exchange(tag.has_warned, true)) {
    reporter_->warn(Error(Error::Kind::bad_input, std::string("The image-orientation tag \"") +
                                                      orientation_in(tag.event.get()) +
                                                      "\" is unknown; the picture stays as it is"));
  }
}

void VideoDirection::forget_tags() {
  tags_ = {};
  tagged_ = GST_VIDEO_ORIENTATION_IDENTITY;
}

GType with_video_direction(GType type) {
  constexpr GInterfaceInfo kNoMethods{};
  g_type_add_interface_static(type, GST_TYPE_VIDEO_DIRECTION, &kNoMethods);
  return type;
}

GParamSpec* interface_direction_spec() {
  gpointer interface = g_type_default_interface_peek(GST_TYPE_VIDEO_DIRECTION);
  return g_param_spec_override("video-direction",
                               g_object_interface_find_property(interface, "video-direction"));
}

GParamSpec* automatic_direction_spec() {
  return g_param_spec_enum("video-direction", "Video direction",
                           "How to turn the picture. auto stands it upright, as its tag says",
                           GST_TYPE_VIDEO_ORIENTATION_METHOD, GST_VIDEO_ORIENTATION_AUTO,
                           kControllable);
}

}  // namespace cudafilters
