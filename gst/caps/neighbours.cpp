#include "gst/caps/neighbours.hpp"

#include <gst/video/gstvideoaggregator.h>

#include <algorithm>
#include <utility>

#include "gst/caps/caps.hpp"
#include "gst/caps/graph.hpp"

namespace cudafilters {
namespace {

using Role = Neighbour::Role;

/// With a filter, a pad that takes ANY would answer with the filter itself.
Owned<GstCaps> all_caps_of(GstPad* pad) {
  return Owned<GstCaps>(gst_pad_query_caps(pad, nullptr));
}

bool names_cuda_memory_for(const GstCaps* caps, const GstCaps* wanted) {
  const Owned<GstCaps> named = only_cuda_memory(caps);
  return gst_caps_can_intersect(without_features(named.get()).get(),
                                without_features(wanted).get()) != FALSE;
}

/// Whether it leaves frames alone before an element that takes overlays.
bool attaches_overlays(const Neighbour& neighbour) {
  return neighbour.is_from("pango") || neighbour.is_from("overlaycomposition") ||
         (neighbour.role == Role::cpu_filter && neighbour.has_class("Overlay"));
}

/// Only text that blends itself gets its shade.
bool has_shaded_text(const Neighbour& neighbour) {
  gboolean is_shaded = FALSE;
  if (neighbour.role == Role::cpu_filter && neighbour.is_from("pango")) {
    g_object_get(neighbour.element.get(), "shaded-background", &is_shaded, nullptr);
  }
  return is_shaded != FALSE;
}

}  // namespace

Supply upstream_supply(GstPad* sink_pad) {
  Supply supply = Supply::either;
  bool has_producer = false;
  bool past_junction = false;
  bool past_cpu_filter = false;
  walk(sink_pad, [&](const Neighbour& neighbour) {
    if (neighbour.role == Role::unlinked || supply == Supply::cuda_only) {
      return false;
    }
    // Not by a query: a decoder answers that with the caps that it has chosen already.
    const Owned<GstCaps> caps =
        neighbour.role == Role::end
            ? Owned<GstCaps>(gst_pad_get_pad_template_caps(neighbour.pad.get()))
            : neighbour.filter_caps();
    const bool names_it = caps && gst_caps_is_empty(only_cuda_memory(caps.get()).get()) == FALSE;
    if (names_it && has_only_cuda_memory(caps.get())) {
      supply = Supply::cuda_only;
    } else if (neighbour.role == Role::ours) {
      supply = Supply::our_frames;
    }
    if (names_it || neighbour.role == Role::ours || neighbour.role == Role::end) {
      has_producer = true;
      return false;
    }
    past_junction = past_junction || neighbour.is_junction();
    past_cpu_filter =
        past_cpu_filter || (neighbour.role == Role::cpu_filter &&
                            !(attaches_overlays(neighbour) && overlays_may_be_attached(sink_pad)));
    return true;
  });
  // With no producer yet there is nobody to mislead, and any should be able to link.
  if (supply == Supply::cuda_only || !has_producer) {
    return supply;
  }
  if (past_cpu_filter) {
    return Supply::cpu_filter;
  }
  return past_junction ? Supply::junction : supply;
}

bool overlays_may_be_attached(GstPad* sink_pad) {
  const auto passes_features = [](const Neighbour& neighbour) {
    return neighbour.role == Role::carrier || neighbour.role == Role::cpu_filter;
  };
  const auto would_idle = [&](const Neighbour& neighbour) {
    // videoconvert offers only what it can do with the feature, and moves no pixel.
    return neighbour.role == Role::cpu_filter && !attaches_overlays(neighbour) &&
           !neighbour.is_from("videoconvertscale", "videoconvert") &&
           std::ranges::any_of(neighbour.far_pads, [&](const ObjectPtr<GstPad>& pad) {
             return meets(pad.get(), attaches_overlays, passes_features);
           });
  };
  return takes_overlays(sink_pad) && !meets(sink_pad, would_idle, passes_features) &&
         !meets(sink_pad, has_shaded_text, passes_features);
}

bool upstream_imports_buffers(GstPad* sink_pad) {
  return meets(sink_pad, [](const Neighbour& neighbour) {
    if (!neighbour.is_from("video4linux2", "v4l2src")) {
      return false;
    }
    GValue mode = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(neighbour.element.get()), "io-mode", &mode);
    return g_strcmp0(Owned<gchar>(gst_value_serialize(&mode)).get(), "userptr") == 0;
  });
}

bool upstream_has_videorate(GstPad* sink_pad) {
  return meets(sink_pad, [](const Neighbour& neighbour) { return neighbour.is_from("videorate"); });
}

bool downstream_asks_for_cuda_memory(GstPad* source_pad, const GstCaps* caps) {
  const Owned<GstCaps> answer(gst_pad_peer_query_caps(source_pad, nullptr));
  bool all_ask = names_cuda_memory_for(answer.get(), caps);
  walk(source_pad, [&](const Neighbour& neighbour) {
    const Owned<GstCaps> named =
        neighbour.role == Role::end ? all_caps_of(neighbour.pad.get()) : neighbour.filter_caps();
    const bool asks = named && names_cuda_memory_for(named.get(), caps);
    all_ask = all_ask && (asks || neighbour.role == Role::carrier);
    return all_ask && !asks;
  });
  return all_ask;
}

bool only_ours_are_next(GstPad* source_pad) {
  bool has_ours = false;
  bool has_other = false;
  walk(source_pad, [&](const Neighbour& neighbour) {
    if (neighbour.role != Role::carrier) {
      (neighbour.role == Role::ours ? has_ours : has_other) = true;
    }
    return neighbour.role == Role::carrier;
  });
  return has_ours && !has_other;
}

Owned<GstCaps> unscaled_source_caps(GstPad* sink_pad) {
  const auto size_on = [](GstPad* pad) {
    std::pair<int, int> size;
    if (const Owned<GstCaps> caps{gst_pad_get_current_caps(pad)}) {
      gst_structure_get(gst_caps_get_structure(caps.get(), 0), "width", G_TYPE_INT, &size.first,
                        "height", G_TYPE_INT, &size.second, nullptr);
    }
    return size;
  };
  const std::pair<int, int> size = size_on(sink_pad);
  Owned<GstCaps> made;
  walk(sink_pad, [&](const Neighbour& neighbour) {
    // These two choose a size, and one that they chose before is no wish of the source's.
    const bool chooses =
        GST_IS_VIDEO_AGGREGATOR(neighbour.element.get()) || neighbour.has_class("Scaler");
    if (!neighbour.pad || chooses || size_on(neighbour.pad.get()) != size) {
      return false;
    }
    if (neighbour.far_pads.empty()) {
      made.reset(gst_pad_get_current_caps(neighbour.pad.get()));
    }
    return neighbour.far_side_has("video/x-raw");
  });
  return made;
}

}  // namespace cudafilters
