#include "gst/base/neighbours.hpp"

#include <gst/video/gstvideoaggregator.h>

#include <algorithm>
#include <vector>

#include "gst/base/caps.hpp"

namespace cudafilters {
namespace {

using Pads = std::vector<ObjectPtr<GstPad>>;

/// A pad that frames pass on their way to or from us, and its element.
struct Neighbour {
  enum class Role {
    unlinked,
    ours,
    carrier,     ///< Hands frames on in any memory: a queue, a tee, videorate.
    cpu_filter,  ///< Agrees to any memory, but works on the CPU: videocrop, videoscale.
    end,         ///< Has caps of its own: a decoder, an encoder, a source or a sink.
  };

  ObjectPtr<GstPad> pad;
  ObjectPtr<GstElement> element;
  Pads far_pads;
  Role role = Role::unlinked;
};
using Role = Neighbour::Role;

bool is_from(GstElement* element, const char* plugin, const char* name = nullptr) {
  GstElementFactory* factory = element != nullptr ? gst_element_get_factory(element) : nullptr;
  return factory != nullptr &&
         g_strcmp0(gst_plugin_feature_get_plugin_name(GST_PLUGIN_FEATURE(factory)), plugin) == 0 &&
         (name == nullptr || g_strcmp0(GST_OBJECT_NAME(factory), name) == 0);
}

Role role_of(const Neighbour& neighbour) {
  if (GST_IS_PROXY_PAD(neighbour.pad.get())) {
    return Role::carrier;  // The edge of a bin.
  }
  if (is_from(neighbour.element.get(), PACKAGE)) {
    return Role::ours;
  }
  if (neighbour.far_pads.empty()) {
    return Role::end;
  }
  // One that works on pixels also lists the formats that it knows, in system memory.
  const Owned<GstCaps> caps(gst_pad_get_pad_template_caps(neighbour.pad.get()));
  bool any_memory = gst_caps_is_any(caps.get()) != FALSE;
  bool knows_formats = false;
  for (guint index = 0; index < gst_caps_get_size(caps.get()); ++index) {
    if (gst_structure_has_name(gst_caps_get_structure(caps.get(), index), "video/x-raw") != FALSE) {
      const bool any = gst_caps_features_is_any(gst_caps_get_features(caps.get(), index)) != FALSE;
      (any ? any_memory : knows_formats) = true;
    }
  }
  if (!any_memory) {
    return Role::end;
  }
  return knows_formats ? Role::cpu_filter : Role::carrier;
}

bool is_request_pad(GstPad* pad) {
  const ObjectPtr<GstPadTemplate> pattern(gst_pad_get_pad_template(pad));
  return pattern && GST_PAD_TEMPLATE_PRESENCE(pattern.get()) == GST_PAD_REQUEST;
}

Neighbour neighbour_of(GstPad* pad) {
  Neighbour neighbour{.pad = ObjectPtr<GstPad>(gst_pad_get_peer(pad))};
  if (neighbour.pad) {
    neighbour.element.reset(gst_pad_get_parent_element(neighbour.pad.get()));
    const auto collect = [](GstPad* far_pad, gpointer pads) noexcept -> gboolean {
      static_cast<Pads*>(pads)->push_back(add_reference(far_pad));
      return FALSE;
    };
    gst_pad_forward(neighbour.pad.get(), collect, &neighbour.far_pads);
    // A selector links only the pad that is active, which any may become.
    if (neighbour.far_pads.empty() && neighbour.element && is_request_pad(neighbour.pad.get())) {
      const char* name = GST_PAD_IS_SINK(neighbour.pad.get()) ? "src" : "sink";
      if (GstPad* shared = gst_element_get_static_pad(neighbour.element.get(), name)) {
        neighbour.far_pads.emplace_back(shared);
      }
    }
    neighbour.role = role_of(neighbour);
  }
  return neighbour;
}

/// Goes away from a pad, along every branch. `visit` says whether to go on through a neighbour.
template <class Visit>
void walk(GstPad* start, const Visit& visit) {
  Pads pads;
  pads.push_back(add_reference(start));
  for (std::size_t next = 0; next < pads.size(); ++next) {
    Neighbour neighbour = neighbour_of(pads[next].get());
    if (visit(neighbour)) {
      for (ObjectPtr<GstPad>& pad : neighbour.far_pads) {
        if (std::ranges::find(pads, pad) == pads.end()) {  // A pipeline may have a loop.
          pads.push_back(std::move(pad));
        }
      }
    }
  }
}

/// Whether streams part or meet here, as in a tee or a funnel, or may once a pad is added.
bool is_junction(const Neighbour& neighbour) {
  const auto has_one = [&](const char* name) {
    return ObjectPtr<GstPad>(gst_element_get_static_pad(neighbour.element.get(), name)) != nullptr;
  };
  const bool requested = is_request_pad(neighbour.pad.get()) ||
                         std::ranges::any_of(neighbour.far_pads, [](const ObjectPtr<GstPad>& pad) {
                           return is_request_pad(pad.get());
                         });
  return neighbour.element && requested && (has_one("sink") || has_one("src"));
}

/// What a capsfilter is set to, or null for another element.
Owned<GstCaps> filter_caps(const Neighbour& neighbour) {
  GstCaps* caps = nullptr;
  if (is_from(neighbour.element.get(), "coreelements", "capsfilter")) {
    g_object_get(neighbour.element.get(), "caps", &caps, nullptr);
  }
  return Owned<GstCaps>(caps);
}

/// With a filter, a pad that takes ANY would answer with the filter itself.
Owned<GstCaps> all_caps_of(GstPad* pad) {
  return Owned<GstCaps>(gst_pad_query_caps(pad, nullptr));
}

bool names_cuda_memory_for(const GstCaps* caps, const GstCaps* wanted) {
  const Owned<GstCaps> named = only_cuda_memory(caps);
  return gst_caps_can_intersect(without_features(named.get()).get(),
                                without_features(wanted).get()) != FALSE;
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
            : filter_caps(neighbour);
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
    past_junction = past_junction || is_junction(neighbour);
    past_cpu_filter = past_cpu_filter || neighbour.role == Role::cpu_filter;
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

bool upstream_imports_buffers(GstPad* sink_pad) {
  bool imports = false;
  walk(sink_pad, [&](const Neighbour& neighbour) {
    if (is_from(neighbour.element.get(), "video4linux2", "v4l2src")) {
      GValue mode = G_VALUE_INIT;
      g_object_get_property(G_OBJECT(neighbour.element.get()), "io-mode", &mode);
      imports =
          imports || g_strcmp0(Owned<gchar>(gst_value_serialize(&mode)).get(), "userptr") == 0;
    }
    return true;
  });
  return imports;
}

bool upstream_has_videorate(GstPad* sink_pad) {
  bool found = false;
  walk(sink_pad, [&](const Neighbour& neighbour) {
    found = found || is_from(neighbour.element.get(), "videorate");
    return !found;
  });
  return found;
}

bool downstream_asks_for_cuda_memory(GstPad* source_pad, const GstCaps* caps) {
  const Owned<GstCaps> answer(gst_pad_peer_query_caps(source_pad, nullptr));
  bool all_ask = names_cuda_memory_for(answer.get(), caps);
  walk(source_pad, [&](const Neighbour& neighbour) {
    const Owned<GstCaps> named =
        neighbour.role == Role::end ? all_caps_of(neighbour.pad.get()) : filter_caps(neighbour);
    const bool asks = named && names_cuda_memory_for(named.get(), caps);
    all_ask = all_ask && (asks || neighbour.role == Role::carrier);
    return all_ask && !asks;
  });
  return all_ask;
}

GrayFate fate_of_gray(GstPad* source_pad) {
  const Owned<GstCaps> raw(gst_caps_new_empty_simple("video/x-raw"));
  const Owned<GstCaps> gray =
      caps_with_formats([](const Format& format) { return format.family() == Family::gray; });
  GrayFate fate;
  walk(source_pad, [&](const Neighbour& neighbour) {
    if (neighbour.role == Role::unlinked) {
      return false;
    }
    const Owned<GstCaps> taken = all_caps_of(neighbour.pad.get());
    const Owned<GstCaps> video = gst_caps_is_any(taken.get()) != FALSE
                                     ? Owned<GstCaps>(gst_caps_ref(raw.get()))
                                     : without_features(taken.get());
    if (gst_caps_can_intersect(video.get(), gray.get()) == FALSE) {
      // The element before this pad has made either other raw video of it, or a file's data.
      const bool is_raw = gst_caps_can_intersect(video.get(), raw.get()) != FALSE;
      (is_raw ? fate.may_be_converted : fate.may_be_kept) = true;
      return false;
    }
    // A compositor converts each input to the format that suits them all.
    if (GstElement* mixer = neighbour.element.get(); GST_IS_VIDEO_AGGREGATOR(mixer)) {
      GST_OBJECT_LOCK(mixer);
      fate.may_be_converted = fate.may_be_converted || mixer->numsinkpads > 1;
      GST_OBJECT_UNLOCK(mixer);
    }
    fate.may_be_kept = fate.may_be_kept || neighbour.far_pads.empty();
    return true;
  });
  return fate;
}

}  // namespace cudafilters
