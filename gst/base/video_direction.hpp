#pragma once

#include <gst/video/video.h>

#include <array>
#include <atomic>
#include <optional>
#include <vector>

#include "core/image/orientation.hpp"
#include "gst/base/property_table.hpp"
#include "gst/base/stream_identity.hpp"
#include "gst/common/handles.hpp"
#include "gst/common/reporter.hpp"

namespace cudafilters {

/// An element's `video-direction`, and the stream's `image-orientation` tags: `auto` turns as they
/// say, and any turn rewrites them so that they stay true.
class VideoDirection {
 public:
  using Method = GstVideoOrientationMethod;

  /// What `auto` does with interlaced video that its tag puts on its side.
  enum class SidewaysFields { turn, leave_with_tag };

  explicit VideoDirection(Method method, SidewaysFields fields = SidewaysFields::turn)
      : method_(method), sideways_fields_(fields) {}

  // On any thread.

  /// Says whether that changed it. In place of `custom`, `wanted` gets the one that stays.
  bool set(Method& wanted);
  [[nodiscard]] bool is_automatic() const { return method_ == GST_VIDEO_ORIENTATION_AUTO; }
  struct Turns {
    Orientation done;     ///< To the pixels.
    Orientation upright;  ///< Under `auto`, what the tag asks for.
  };
  [[nodiscard]] Turns turns() const;

  // At start and stop, and on the streaming thread.

  void start(const Reporter& reporter) { reporter_ = &reporter; }
  void stop() noexcept { forget_tags(); }
  /// Takes note of a downstream event, and returns the one to send on.
  [[nodiscard]] Owned<GstEvent> pass(Owned<GstEvent> event);
  /// Those that a tag will ask for, if one is still on its way to this pad. Decoders hold theirs
  /// back until after the caps.
  [[nodiscard]] std::optional<Turns> announced_turns(GstPad* sink_pad) const;
  /// Tag events to replace those that were sent on before the turn changed.
  [[nodiscard]] std::vector<Owned<GstEvent>> corrected_tags();

 private:
  /// A tag event that names an orientation.
  struct Tag {
    Owned<GstEvent> event;
    std::optional<Orientation> turn;  ///< Nothing if we do not know the name.
    Orientation sent{};
    bool has_warned = false;
  };

  [[nodiscard]] Turns turns_for(Orientation tagged) const;
  [[nodiscard]] Owned<GstEvent> pass_tags(Owned<GstEvent> event);
  [[nodiscard]] Orientation left_to_do(Orientation tagged) const;
  [[nodiscard]] Owned<GstEvent> outgoing(Tag& tag) const;
  void warn_if_unknown(Tag& tag) const;
  void forget_tags();

  std::atomic<Method> method_;
  const SidewaysFields sideways_fields_;
  std::atomic<Method> tagged_ = GST_VIDEO_ORIENTATION_IDENTITY;
  std::atomic<bool> is_interlaced_ = false;

  // For the streaming thread.
  const Reporter* reporter_ = nullptr;
  std::array<Tag, 2> tags_;  // By scope.
  StreamIdentity stream_;
};

/// Gives a type the GstVideoDirection interface. Its table must have one of the two rows below.
GType with_video_direction(GType type);

GParamSpec* interface_direction_spec();
GParamSpec* automatic_direction_spec();
// The default of the first is `identity`, and that of the second `auto`.
constexpr PropertyInfo kDirectionProperty{.name = "video-direction",
                                          .stock = interface_direction_spec};
constexpr PropertyInfo kAutomaticDirectionProperty{.name = "video-direction",
                                                   .stock = automatic_direction_spec};

}  // namespace cudafilters
