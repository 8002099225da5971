#pragma once

#include "gst/base/filter.hpp"

namespace cudafilters {

/// Turns the picture by its effect's orientation, and with it the caps, the fields and pointer
/// events.
class TurningFilter : public Filter {
 public:
  [[nodiscard]] Owned<GstCaps> other_side(GstPadDirection side, const GstStructure* structure,
                                          const Effect& effect, Labels labels) const override;
  [[nodiscard]] Owned<GstEvent> upstream_event(Owned<GstEvent> event, GstPad* sink_pad,
                                               const Effect& effect) const override;
  [[nodiscard]] std::vector<Output> outputs(const Input& input) const override;
  [[nodiscard]] bool keeps_pixels(const Picture& in, const Picture& out,
                                  const Effect& effect) const override;
  Operation operation(const FrameInfo& frame) override;
  void amend_flags(const FrameInfo& frame, GstBuffer* output) const override;

 protected:
  static Effect turning(Orientation orientation) {
    return {.orientation = orientation, .changes_colours = false};
  }
};

}  // namespace cudafilters
