#pragma once

#include "gst/base/filter.hpp"
#include "gst/base/video_direction.hpp"

namespace cudafilters {

/// Turns the picture as its direction says, and with it the caps, the tags and the fields.
class TurningFilter : public Filter {
 public:
  explicit TurningFilter(VideoDirection::Method method, VideoDirection::SidewaysFields fields =
                                                            VideoDirection::SidewaysFields::turn)
      : direction_(method, fields) {}

  [[nodiscard]] Effect effect() const final { return effect_of(direction_.turns()); }
  [[nodiscard]] std::optional<Effect> foreseen_effect() const override;
  [[nodiscard]] std::optional<Effect> announced_effect(GstPad* sink_pad) const final;
  void start(Backend& backend) override { direction_.start(backend.reporter()); }
  void stop() noexcept override { direction_.stop(); }
  bool apply_changes(GstPad* source_pad) override;
  Owned<GstEvent> downstream_event(Owned<GstEvent> event) override {
    return direction_.pass(std::move(event));
  }
  [[nodiscard]] Owned<GstCaps> other_side(GstPadDirection side, const GstStructure* structure,
                                          const Effect& effect, Labels labels) const override;
  [[nodiscard]] std::vector<Output> outputs(const Input& input) const override;
  [[nodiscard]] bool keeps_pixels(const VideoStream& in, const VideoStream& out,
                                  const Effect& effect) const override;
  Operation operation(const FrameInfo& frame) override;
  void before_push(const FrameInfo& frame, GstBuffer* output) override;

 protected:
  [[nodiscard]] virtual Effect effect_of(VideoDirection::Turns turns) const {
    return {.orientation = turns.done, .changes_colours = false};
  }

  /// Throws if the frame is interlaced, and its fields would become columns.
  static void refuse_sideways_fields(const FrameInfo& frame);

  [[nodiscard]] VideoDirection& direction() { return direction_; }

 private:
  VideoDirection direction_;
};

}  // namespace cudafilters
