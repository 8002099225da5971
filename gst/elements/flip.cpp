/**
 * SECTION:element-cudaflip
 * @title: cudaflip
 *
 * Flips and rotates video, in any of the eight orientations or as the stream's
 * `image-orientation` tag says. It takes the place of videoflip.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! cudaflip video-direction=90r ! videoconvert ! autovideosink
 * ]|
 *
 * Since: 0.1
 */
#include <gst/video/videodirection.h>

#include <array>
#include <atomic>
#include <optional>
#include <string>
#include <utility>

#include "core/error.hpp"
#include "gst/base/properties.hpp"
#include "gst/debug.hpp"
#include "gst/elements/elements.hpp"
#include "gst/elements/turning_filter.hpp"

namespace cudafilters {
namespace {

using Direction = GstVideoOrientationMethod;

enum Property : guint { kDirection = Backend::kFirstOwnProperty, kMethod };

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

/// A tag event that names an orientation.
struct OrientationTag {
  Owned<GstEvent> event;
  std::optional<Direction> direction;  // Nothing if we do not know the name.
  std::string name;
};

class Flip final : public TurningFilter {
 public:
  const char* set_property(guint id, const GValue* value) override {
    const auto direction = static_cast<Direction>(g_value_get_enum(value));
    if (direction == GST_VIDEO_ORIENTATION_CUSTOM) {
      GST_WARNING("video-direction=custom means nothing to cudaflip, and is ignored");
      return nullptr;
    }
    if (direction_.exchange(direction) == direction) {
      return nullptr;
    }
    return id == kMethod ? "video-direction" : "method";
  }

  void get_property(guint /*id*/, GValue* value) const override {
    g_value_set_enum(value, direction_);
  }

  [[nodiscard]] Effect effect() const override {
    const Direction direction = direction_;
    return turning(
        kOrientations.at(direction == GST_VIDEO_ORIENTATION_AUTO ? tagged_.load() : direction));
  }

  /// Tags come after the caps.
  [[nodiscard]] std::optional<Effect> foreseen_effect() const override {
    if (direction_ != GST_VIDEO_ORIENTATION_AUTO) {
      return std::nullopt;
    }
    return turning({.transpose = !kOrientations.at(tagged_).transpose});
  }

  void start(Backend& backend) override { reporter_ = &backend.reporter(); }

  void stop() noexcept override { forget_tags(); }

  bool apply_changes(GstPad* source_pad) override {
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

  Owned<GstEvent> downstream_event(Owned<GstEvent> event) override {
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
    const OrientationTag& decisive = tags_[GST_TAG_SCOPE_STREAM].event
                                         ? tags_[GST_TAG_SCOPE_STREAM]
                                         : tags_[GST_TAG_SCOPE_GLOBAL];
    tagged_ = decisive.direction.value_or(GST_VIDEO_ORIENTATION_IDENTITY);
    return event;
  }

 private:
  void forget_tags() {
    tags_ = {};
    tagged_ = GST_VIDEO_ORIENTATION_IDENTITY;
  }

  [[nodiscard]] Owned<GstEvent> outgoing(const OrientationTag& tag) const {
    if (follows_tag_ && tag.direction) {
      GstTagList* upright = gst_tag_list_copy(tags_of(tag.event.get()));
      gst_tag_list_add(upright, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0",
                       nullptr);
      return Owned<GstEvent>(gst_event_new_tag(upright));
    }
    if (follows_tag_) {
      reporter_->warn(Error(
          Error::Kind::bad_input,
          "The image-orientation tag \"" + tag.name + "\" is unknown; the picture stays as it is"));
    }
    return Owned<GstEvent>(gst_event_ref(tag.event.get()));
  }

  std::atomic<Direction> direction_ = GST_VIDEO_ORIENTATION_IDENTITY;
  std::atomic<Direction> tagged_ = GST_VIDEO_ORIENTATION_IDENTITY;

  // For the streaming thread.
  Reporter* reporter_ = nullptr;
  std::array<OrientationTag, 2> tags_;  // By scope.
  std::string stream_id_;
  bool follows_tag_ = false;
};

void install_properties(GObjectClass* object_class) {
  static constexpr std::array<GEnumValue, GST_VIDEO_ORIENTATION_AUTO + 2> kMethods{{
      {GST_VIDEO_ORIENTATION_IDENTITY, "As video-direction=identity", "none"},
      {GST_VIDEO_ORIENTATION_90R, "As video-direction=90r", "clockwise"},
      {GST_VIDEO_ORIENTATION_180, "As video-direction=180", "rotate-180"},
      {GST_VIDEO_ORIENTATION_90L, "As video-direction=90l", "counterclockwise"},
      {GST_VIDEO_ORIENTATION_HORIZ, "As video-direction=horiz", "horizontal-flip"},
      {GST_VIDEO_ORIENTATION_VERT, "As video-direction=vert", "vertical-flip"},
      {GST_VIDEO_ORIENTATION_UL_LR, "As video-direction=ul-lr", "upper-left-diagonal"},
      {GST_VIDEO_ORIENTATION_UR_LL, "As video-direction=ur-ll", "upper-right-diagonal"},
      {GST_VIDEO_ORIENTATION_AUTO, "As video-direction=auto", "automatic"},
  }};
  g_object_class_override_property(object_class, kDirection, "video-direction");
  g_object_class_install_property(
      object_class, kMethod,
      g_param_spec_enum("method", "Method", "video-direction, under videoflip's older names",
                        register_enum("GstCudaFlipMethod", kMethods.data()),
                        GST_VIDEO_ORIENTATION_IDENTITY, kControllable));
}

constexpr FilterClass kFlip{
    .type_name = "GstCudaFlip",
    .long_name = "CUDA video flipper",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Flips and rotates video",
    .create = make_filter<Flip>,
    .install_properties = install_properties,
};

}  // namespace

GType register_flip() {
  const GType type = register_filter_type(kFlip);
  constexpr GInterfaceInfo kNoMethods{};
  g_type_add_interface_static(type, GST_TYPE_VIDEO_DIRECTION, &kNoMethods);
  return type;
}

}  // namespace cudafilters
