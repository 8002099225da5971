// Making and joining the elements inside the two bins.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "gst/common/backend_choice.hpp"
#include "gst/common/handles.hpp"

namespace cudafilters::media {

using Element = ObjectPtr<GstElement>;

/// The properties that each bin hands to its own elements.
struct BackendSettings {
  WantedBackend backend = WantedBackend::automatic;
  int device_id = -1;
  ActiveBackend active_backend = ActiveBackend::none;

  [[nodiscard]] BackendSettings backend_part() const { return *this; }
};

Element adopt(gpointer floating);
/// Null if there is none of that name, or its rank has been set to none.
Element make_if_ranked(const std::string& factory);
/// Throws `not_installed`, naming the Debian package.
Element make(const char* factory);
/// One of the filters' plugin.
Element make_ours(const char* factory, const BackendSettings& settings);
Element make_capsfilter(const GstCaps* caps = nullptr);
/// The best parser for these caps. Throws `not_installed`.
Element make_parser(const GstCaps* caps);

/// nvcodec's name for its element on a GPU, as "nvh264dec" or "nvh264device1dec".
std::string nvcodec_name(const std::string& codec, int device_id, const char* role);
const char* factory_name(GstElement* element);
ActiveBackend active_backend_of(GstElement* element);

ObjectPtr<GstPad> pad_of(GstElement* element, const char* name);

// These add those that are not in the bin yet, and link them in their order. Null is passed over.
void add_in_line(GstBin* bin, std::initializer_list<GstElement*> elements);
void add_in_line(GstBin* bin, const std::vector<Element>& elements);
/// Stops and removes all of a bin's elements.
void remove_all(GstBin* bin);

using Probe = std::function<GstPadProbeReturn(GstPadProbeInfo*)>;
void add_probe(GstPad* pad, unsigned types, Probe probe);

/// A probe's result that drops its buffer, and tells upstream `flow`.
GstPadProbeReturn refuse_buffer(GstPadProbeInfo* info, GstFlowReturn flow);

/// The caps in a probe's event, or null for anything else.
GstCaps* caps_in(GstPadProbeInfo* info);

}  // namespace cudafilters::media
