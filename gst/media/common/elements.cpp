#include "gst/media/common/elements.hpp"

#include <utility>

#include "core/error.hpp"
#include "gst/media/common/packages.hpp"

namespace cudafilters::media {

Element adopt(gpointer floating) {
  return Element(floating != nullptr ? GST_ELEMENT(gst_object_ref_sink(floating)) : nullptr);
}

Element make_if_ranked(const std::string& factory) {
  const ObjectPtr<GstElementFactory> found(gst_element_factory_find(factory.c_str()));
  return found && gst_plugin_feature_get_rank(GST_PLUGIN_FEATURE(found.get())) > GST_RANK_NONE
             ? adopt(gst_element_factory_create(found.get(), nullptr))
             : nullptr;
}

Element make(const char* factory) {
  Element element = adopt(gst_element_factory_make(factory, nullptr));
  if (!element) {
    throw Error(Error::Kind::not_installed, why_missing(factory));
  }
  return element;
}

Element make_ours(const char* factory, const BackendSettings& settings) {
  Element element = make(factory);
  g_object_set(element.get(), "backend", settings.backend, "cuda-device-id", settings.device_id,
               nullptr);
  return element;
}

Element make_capsfilter(const GstCaps* caps) {
  Element filter = make("capsfilter");
  g_object_set(filter.get(), "caps", caps, nullptr);
  return filter;
}

Element make_parser(const GstCaps* caps) {
  GList* all = gst_element_factory_list_get_elements(
      GST_ELEMENT_FACTORY_TYPE_PARSER | GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO, GST_RANK_MARGINAL);
  GList* fitting = g_list_sort(gst_element_factory_list_filter(all, caps, GST_PAD_SINK, FALSE),
                               gst_plugin_feature_rank_compare_func);
  Element parser =
      fitting != nullptr
          ? adopt(gst_element_factory_create(GST_ELEMENT_FACTORY(fitting->data), nullptr))
          : nullptr;
  gst_plugin_feature_list_free(fitting);
  gst_plugin_feature_list_free(all);
  if (!parser) {
    throw Error(Error::Kind::not_installed,
                std::string("There is no parser for ") +
                    gst_structure_get_name(gst_caps_get_structure(caps, 0)) +
                    ". Debian has most in gstreamer1.0-plugins-bad");
  }
  return parser;
}

std::string nvcodec_name(const std::string& codec, int device_id, const char* role) {
  return "nv" + codec + (device_id > 0 ? "device" + std::to_string(device_id) : "") + role;
}

const char* factory_name(GstElement* element) {
  GstElementFactory* factory = gst_element_get_factory(element);
  return factory != nullptr ? GST_OBJECT_NAME(factory) : GST_OBJECT_NAME(element);
}

ActiveBackend active_backend_of(GstElement* element) {
  gint active = 0;
  g_object_get(element, "active-backend", &active, nullptr);
  return static_cast<ActiveBackend>(active);
}

ObjectPtr<GstPad> pad_of(GstElement* element, const char* name) {
  return ObjectPtr<GstPad>(gst_element_get_static_pad(element, name));
}

void add_in_line(GstBin* bin, std::initializer_list<GstElement*> elements) {
  GstElement* previous = nullptr;
  for (GstElement* element : elements) {
    if (element == nullptr) {
      continue;
    }
    if (gst_object_has_as_parent(GST_OBJECT(element), GST_OBJECT(bin)) == FALSE) {
      gst_bin_add(bin, element);
    }
    // With no names, the search for pads would send caps queries down the whole line.
    if (previous != nullptr &&
        gst_element_link_pads_full(previous, "src", element, "sink",
                                   GST_PAD_LINK_CHECK_TEMPLATE_CAPS) == FALSE) {
      throw Error(Error::Kind::bad_setting, std::string(factory_name(element)) +
                                                " does not take what " + factory_name(previous) +
                                                " gives");
    }
    previous = element;
  }
}

void add_in_line(GstBin* bin, const std::vector<Element>& elements) {
  GstElement* previous = nullptr;
  for (const Element& element : elements) {
    add_in_line(bin, {std::exchange(previous, element.get()), element.get()});
  }
}

void remove_all(GstBin* bin) {
  const auto first_child = [&] {
    return Element(GST_ELEMENT(gst_child_proxy_get_child_by_index(GST_CHILD_PROXY(bin), 0)));
  };
  while (const Element child = first_child()) {
    gst_element_set_state(child.get(), GST_STATE_NULL);
    gst_bin_remove(bin, child.get());
  }
}

void add_probe(GstPad* pad, unsigned types, Probe probe) {
  gst_pad_add_probe(
      pad, static_cast<GstPadProbeType>(types),
      [](GstPad* /*pad*/, GstPadProbeInfo* info, gpointer function) noexcept {
        return (*static_cast<Probe*>(function))(info);
      },
      new Probe(std::move(probe)), [](gpointer function) { delete static_cast<Probe*>(function); });
}

GstPadProbeReturn refuse_buffer(GstPadProbeInfo* info, GstFlowReturn flow) {
  gst_buffer_unref(GST_PAD_PROBE_INFO_BUFFER(info));
  GST_PAD_PROBE_INFO_FLOW_RETURN(info) = flow;
  return GST_PAD_PROBE_HANDLED;
}

GstCaps* caps_in(GstPadProbeInfo* info) {
  GstCaps* caps = nullptr;
  if (GST_IS_EVENT(info->data) && GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS) {
    gst_event_parse_caps(GST_EVENT(info->data), &caps);
  }
  return caps;
}

}  // namespace cudafilters::media
