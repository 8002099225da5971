#pragma once

#include <gst/base/gstbasetransform.h>

#include <functional>
#include <utility>

#include "gst/base/backend.hpp"

namespace cudafilters {

/// While it lives, reports each buffer that reaches a filter, with its running time. That is on the
/// streaming thread, and before the base class can drop the buffer and its metas for being late.
class Arrivals {
 public:
  using Listener = std::function<void(GstBuffer* buffer, GstClockTime running_time)>;

  Arrivals(Backend& backend, Listener listener)
      : backend_(backend),
        element_(GST_BASE_TRANSFORM(backend.element())),
        listener_(std::move(listener)),
        probe_(gst_pad_add_probe(element_->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, on_buffer, this,
                                 nullptr)) {}
  Arrivals(const Arrivals&) = delete;
  Arrivals& operator=(const Arrivals&) = delete;
  ~Arrivals() { gst_pad_remove_probe(element_->sinkpad, probe_); }

 private:
  static GstPadProbeReturn on_buffer(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
    const auto& self = *static_cast<const Arrivals*>(data);
    GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    const GstSegment& segment = self.element_->segment;
    const GstClockTime time =
        segment.format == GST_FORMAT_TIME
            ? gst_segment_to_running_time(&segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer))
            : GST_CLOCK_TIME_NONE;
    self.backend_.guard([&] { self.listener_(buffer, time); });
    return GST_PAD_PROBE_OK;
  }

  Backend& backend_;
  GstBaseTransform* element_;
  Listener listener_;
  gulong probe_;
};

}  // namespace cudafilters
