#include "gst/elements/tensor/tensor_caps.hpp"

#include <gst/app/gstappsrc.h>

#include "gst/caps/caps.hpp"
#include "gst/caps/graph.hpp"
#include "transfer/tensor/shape.hpp"

namespace cudafilters {
namespace {

bool is_deep_rgb(const Format& format) {
  return is_tensor_format(format) && format.depth > 8 && format.family() == Family::rgb;
}

bool names_deep_rgb(const GstCaps* caps) {
  for (guint index = 0; caps != nullptr && index < gst_caps_get_size(caps); ++index) {
    const GstStructure* named = gst_caps_get_structure(caps, index);
    if (gst_structure_has_field(named, "format") != FALSE &&
        gst_structure_can_intersect(
            named, gst_caps_get_structure(caps_with_formats(is_deep_rgb).get(), 0)) != FALSE) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool asks_for_deep_rgb(GstPad* sink_pad, const GstCaps* allowed) {
  // An application names the caps of its own frames. And whatever is yet to come must get to link.
  const auto asks = [](const Neighbour& each) {
    return each.role == Neighbour::Role::unlinked || GST_IS_APP_SRC(each.element.get()) ||
           names_deep_rgb(each.filter_caps().get());
  };
  const auto keeps_format = [](const Neighbour& each) {
    return each.role != Neighbour::Role::end && !each.has_class("Colorspace");
  };
  return names_deep_rgb(allowed) || meets(sink_pad, asks, keeps_format);
}

Owned<GstCaps> tensor_caps(bool with_deep_rgb) {
  return template_caps([=](const Format& format) {
    return is_tensor_format(format) && (with_deep_rgb || !is_deep_rgb(format));
  });
}

}  // namespace cudafilters
