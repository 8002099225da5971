#pragma once

#include <mutex>

#include "gst/filter.hpp"

namespace cudafilters {

/// Turns the picture, and with it the caps, the fields and pointer events.
class TurningFilter : public Filter {
 public:
  explicit TurningFilter(Orientation orientation) : orientation_(orientation) {}

  [[nodiscard]] Owned<GstCaps> other_side(GstPadDirection side, const GstStructure* structure,
                                          const Effect& effect) const override;
  [[nodiscard]] Owned<GstEvent> upstream_event(Owned<GstEvent> event,
                                               GstPad* sink_pad) const override;
  [[nodiscard]] std::vector<Owned<GstStructure>> outputs(const GstStructure* structure,
                                                         const VideoStream& in) const override;
  [[nodiscard]] bool keeps_pixels(const Picture& in, const Picture& out) const override;
  Operation operation(const FrameInfo& frame) override;
  [[nodiscard]] Effect effect() const override;
  void amend_flags(const FrameInfo& frame, GstBuffer* output) const override;

 protected:
  /// Only between two frames. True if it is a change.
  bool turn_to(Orientation orientation);

 private:
  [[nodiscard]] Orientation orientation() const;

  mutable std::mutex mutex_;
  Orientation orientation_;
};

}  // namespace cudafilters
