#pragma once

#include <optional>
#include <utility>

#include "gst/base/follower.hpp"
#include "gst/base/tuned_filter.hpp"

namespace cudafilters {

/// The base of the settings of a FollowingFilter.
struct FollowingSettings {
  bool follows = false;
  double follow_seconds = 0.5;
  std::optional<Follower::Values> found;  ///< What the last frame got, if it followed.
};

constexpr PropertyInfo kAutoTime{
    "auto-time", "Automatic time",
    "Seconds in which automatic values go 63% of the way to a new scene's", 0, 3600};

/// A filter that can find two of its settings from the frames. `Settings::fixed()` gives those that
/// were set.
template <class Settings, const auto& Rows>
class FollowingFilter : public TunedFilter<Settings, Rows> {
  using Base = TunedFilter<Settings, Rows>;

 public:
  void start(Backend& backend) override {
    Base::start(backend);
    rest();
    stream_.reset();
  }

  void configure(const VideoStream& in) override {
    Base::configure(in);
    // The same caps come again whenever downstream changes.
    if (!stream_ || !stream_->is_like(in)) {
      follower_.restart();
    }
    stream_ = in;
  }

  [[nodiscard]] Owned<GstEvent> downstream_event(Owned<GstEvent> event) override {
    if (GST_EVENT_TYPE(event.get()) == GST_EVENT_FLUSH_STOP) {
      follower_.restart();
    }
    return event;
  }

  [[nodiscard]] bool needs_new_plan(const FrameRules::FrameInfo& frame) final {
    const Settings& now = this->settings();
    const bool has_changed = Base::needs_new_plan(frame);
    if (!now.follows) {
      rest();
      return has_changed;
    }
    measurement_ = measurement(frame);
    const VideoStream stored = this->stored_as(frame.in, frame.input);
    const Follower::Values next =
        follower_.follow(*measurement_, now.follow_seconds, now.fixed(), {frame.input, stored},
                         frame.running_time, this->backend());
    this->publish(&FollowingSettings::found, next);
    return std::exchange(values_, next) != next || has_changed;
  }

 protected:
  [[nodiscard]] virtual Measurement measurement(const FrameRules::FrameInfo& frame) const = 0;
  [[nodiscard]] virtual Operation plan_with(const Follower::Values& values,
                                            const FrameRules::FrameInfo& frame) const = 0;

 private:
  Operation plan(const FrameRules::FrameInfo& frame) final {
    return measurement_ ? measurement_->beside(plan_with(values_, frame))
                        : plan_with(this->settings().fixed(), frame);
  }

  void rest() final {
    if (std::exchange(measurement_, std::nullopt)) {
      follower_.reset();
      this->publish(&FollowingSettings::found, std::nullopt);
    }
  }

  Follower follower_;
  std::optional<VideoStream> stream_;
  std::optional<Measurement> measurement_;  // While it follows.
  Follower::Values values_{};
};

}  // namespace cudafilters
