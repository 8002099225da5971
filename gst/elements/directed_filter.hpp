#pragma once

#include <gst/video/video.h>

#include <array>
#include <atomic>
#include <optional>
#include <string>

#include "gst/elements/turning_filter.hpp"

namespace cudafilters {

/// Turns as its `video-direction` property says, which under `auto` is as the stream's tags say.
class DirectedFilter : public TurningFilter {
 public:
  [[nodiscard]] std::optional<Effect> foreseen_effect() const override;
  void start(Backend& backend) override { reporter_ = &backend.reporter(); }
  void stop() noexcept override { forget_tags(); }
  bool apply_changes(GstPad* source_pad) override;
  Owned<GstEvent> downstream_event(Owned<GstEvent> event) override;

 protected:
  /// Says whether that changed it.
  bool set_direction(const GValue* value);
  void get_direction(GValue* value) const { g_value_set_enum(value, direction_); }
  [[nodiscard]] Orientation orientation() const;

 private:
  using Direction = GstVideoOrientationMethod;

  /// A tag event that names an orientation.
  struct OrientationTag {
    Owned<GstEvent> event;
    std::optional<Direction> direction;  // Nothing if we do not know the name.
    std::string name;
  };

  void forget_tags();
  [[nodiscard]] Owned<GstEvent> outgoing(const OrientationTag& tag) const;

  std::atomic<Direction> direction_ = GST_VIDEO_ORIENTATION_IDENTITY;
  std::atomic<Direction> tagged_ = GST_VIDEO_ORIENTATION_IDENTITY;

  // For the streaming thread.
  Reporter* reporter_ = nullptr;
  std::array<OrientationTag, 2> tags_;  // By scope.
  std::string stream_id_;
  bool follows_tag_ = false;
};

/// Registers a filter with the GstVideoDirection interface, whose property it must override.
GType register_directed_type(const FilterClass& description);

}  // namespace cudafilters
