#include "gst/base/navigation.hpp"

#include <gst/video/navigation.h>

#include <utility>

namespace cudafilters {

Owned<GstEvent> follow_pointer(Owned<GstEvent> event, GstBaseTransform* element,
                               const Effect& effect, const FrameRules& rules) {
  double x = 0;
  double y = 0;
  if (GST_EVENT_TYPE(event.get()) != GST_EVENT_NAVIGATION ||
      gst_navigation_event_get_coordinates(event.get(), &x, &y) == FALSE) {
    return event;
  }
  const Owned<GstCaps> in(gst_pad_get_current_caps(element->sinkpad));
  const Owned<GstCaps> out(gst_pad_get_current_caps(element->srcpad));
  if (!in || !out) {
    return event;
  }
  rules.unbend(x, y);
  const Placement placement =
      effect.place(VideoStream::from_caps(in.get()), VideoStream::from_caps(out.get()));
  const auto& [crop, turn, target] = placement;
  x = (x - target.x) * placement.turned_crop().width / target.width;
  y = (y - target.y) * placement.turned_crop().height / target.height;
  if (turn.transpose) {
    std::swap(x, y);
  }
  event.reset(gst_event_make_writable(event.release()));
  gst_navigation_event_set_coordinates(event.get(),
                                       turn.reverse_columns ? crop.right() - x : crop.x + x,
                                       turn.reverse_rows ? crop.bottom() - y : crop.y + y);
  return event;
}

}  // namespace cudafilters
