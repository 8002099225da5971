#include "gst/caps/graph.hpp"

#include <algorithm>
#include <utility>

namespace cudafilters {
namespace {

using Pads = std::vector<ObjectPtr<GstPad>>;
using Role = Neighbour::Role;

Role role_of(const Neighbour& neighbour) {
  if (GST_IS_PROXY_PAD(neighbour.pad.get())) {
    return Role::carrier;  // The edge of a bin.
  }
  if (neighbour.is_from(PACKAGE)) {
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

}  // namespace

bool Neighbour::is_from(const char* plugin, const char* name) const {
  GstElementFactory* factory = element ? gst_element_get_factory(element.get()) : nullptr;
  return factory != nullptr &&
         g_strcmp0(gst_plugin_feature_get_plugin_name(GST_PLUGIN_FEATURE(factory)), plugin) == 0 &&
         (name == nullptr || g_strcmp0(GST_OBJECT_NAME(factory), name) == 0);
}

bool Neighbour::has_class(std::string_view text) const {
  const gchar* all = element ? gst_element_get_metadata(element.get(), "klass") : nullptr;
  return all != nullptr && std::string_view(all).find(text) != std::string_view::npos;
}

bool Neighbour::is_junction() const {
  const auto has_one = [&](const char* name) {
    return ObjectPtr<GstPad>(gst_element_get_static_pad(element.get(), name)) != nullptr;
  };
  const bool requested =
      is_request_pad(pad.get()) || std::ranges::any_of(far_pads, [](const ObjectPtr<GstPad>& far) {
        return is_request_pad(far.get());
      });
  return element && requested && (has_one("sink") || has_one("src"));
}

Owned<GstCaps> Neighbour::filter_caps() const {
  GstCaps* caps = nullptr;
  if (is_from("coreelements", "capsfilter")) {
    g_object_get(element.get(), "caps", &caps, nullptr);
  }
  return Owned<GstCaps>(caps);
}

bool Neighbour::far_side_has(const char* media_type) const {
  const Owned<GstCaps> wanted(gst_caps_new_empty_simple(media_type));
  gst_caps_set_features_simple(wanted.get(), gst_caps_features_new_any());
  return std::ranges::any_of(far_pads, [&](const ObjectPtr<GstPad>& far) {
    const Owned<GstCaps> caps(gst_pad_get_pad_template_caps(far.get()));
    return gst_caps_can_intersect(caps.get(), wanted.get()) != FALSE;
  });
}

void walk(GstPad* start, const NeighbourTest& visit) {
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

bool meets(GstPad* start, const NeighbourTest& wanted, const NeighbourTest& passes) {
  bool found = false;
  walk(start, [&](const Neighbour& neighbour) {
    found = found || wanted(neighbour);
    return !found && (!passes || passes(neighbour));
  });
  return found;
}

}  // namespace cudafilters
