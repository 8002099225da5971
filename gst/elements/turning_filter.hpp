#pragma once

#include "gst/base/filter.hpp"

namespace cudafilters {

/// Turns the picture by its effect's orientation, and with it the caps and the fields.
class TurningFilter : public Filter {
 public:
  [[nodiscard]] Owned<GstCaps> other_side(GstPadDirection side, const GstStructure* structure,
                                          const Effect& effect, Labels labels) const override;
  [[nodiscard]] std::vector<Output> outputs(const Input& input) const override;
  [[nodiscard]] bool keeps_pixels(const VideoStream& in, const VideoStream& out,
                                  const Effect& effect) const override;
  Operation operation(const FrameInfo& frame) override;
  void amend_flags(const FrameInfo& frame, GstBuffer* output) const override;

 protected:
  /// Throws if the frame is interlaced, and its fields would become columns.
  static void refuse_sideways_fields(const FrameInfo& frame);

  static Effect turning(Orientation orientation) {
    return {.orientation = orientation, .changes_colours = false};
  }
};

}  // namespace cudafilters
