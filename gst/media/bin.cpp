#include "gst/media/bin.hpp"

#include <algorithm>

namespace cudafilters::media {
namespace {

struct Instance {
  GstBin parent;
  Bin* state;
};

struct Class {
  GstBinClass parent;
  const BinClass* description;
};

GstBinClass* parent_class() {
  return GST_BIN_CLASS(g_type_class_peek(GST_TYPE_BIN));
}

Bin& state(gpointer object) {
  return *static_cast<Instance*>(object)->state;
}

void set_property(GObject* object, guint id, const GValue* value, GParamSpec* /*spec*/) {
  state(object).reporter().guard([&] { state(object).properties().set_property(id, value); });
}

void get_property(GObject* object, guint id, GValue* value, GParamSpec* /*spec*/) {
  state(object).reporter().guard([&] { state(object).properties().get_property(id, value); });
}

void finalize(GObject* object) {
  delete &state(object);
  G_OBJECT_CLASS(parent_class())->finalize(object);
}

void take_apart(Bin& bin) {
  gst_ghost_pad_set_target(bin.pad(), nullptr);
  remove_all(bin.bin());
  bin.stopped();
}

GstStateChangeReturn change_state(GstElement* element, GstStateChange change) {
  Bin& bin = state(element);
  const bool starts = change == GST_STATE_CHANGE_READY_TO_PAUSED;
  if (starts) {
    bin.has_failed = false;
    bin.starting_thread = g_thread_self();
    bin.start_microseconds = g_get_monotonic_time();
    bin.reporter().recovered();
  }
  const GstStateChangeReturn result =
      starts && !bin.reporter().guard([&] { bin.build(); })
          ? GST_STATE_CHANGE_FAILURE
          : GST_ELEMENT_CLASS(parent_class())->change_state(element, change);
  if (starts && result != GST_STATE_CHANGE_FAILURE) {
    bin.reporter().guard([&] { bin.started(); });
  } else if (starts || change == GST_STATE_CHANGE_PAUSED_TO_READY ||
             change == GST_STATE_CHANGE_READY_TO_NULL) {
    bin.reporter().guard([&] { take_apart(bin); });
  }
  return result;
}

gboolean send_event(GstElement* element, GstEvent* event) {
  if (state(element).keeps(event)) {
    gst_event_unref(event);
    return TRUE;
  }
  return GST_ELEMENT_CLASS(parent_class())->send_event(element, event);
}

void handle_message(GstBin* bin, GstMessage* message) {
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR && state(bin).has_failed.exchange(true)) {
    gst_message_unref(message);
    return;
  }
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_STREAM_STATUS) {
    GstStreamStatusType status{};
    gst_message_parse_stream_status(message, &status, nullptr);
    if (status == GST_STREAM_STATUS_TYPE_ENTER) {  // As after a seek, which may fail anew.
      state(bin).has_failed = false;
    }
  }
  parent_class()->handle_message(bin, message);
}

/// gst-launch-1.0 waits for ever if a streaming thread's error comes just before its main loop
/// runs.
gboolean post_message(GstElement* element, GstMessage* message) {
  constexpr gint64 kTimeToSettle = G_USEC_PER_SEC / 4;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR &&
      g_thread_self() != state(element).starting_thread) {
    g_usleep(std::max<gint64>(
        state(element).start_microseconds + kTimeToSettle - g_get_monotonic_time(), 0));
  }
  return GST_ELEMENT_CLASS(parent_class())->post_message(element, message);
}

const char* pad_name(const BinClass& description) {
  return description.direction == GST_PAD_SRC ? "src" : "sink";
}

void class_init(gpointer klass, gpointer data) {
  const auto& description = *static_cast<const BinClass*>(data);
  static_cast<Class*>(klass)->description = &description;
  GObjectClass* object_class = G_OBJECT_CLASS(klass);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  description.install_properties(object_class);

  GstElementClass* element_class = GST_ELEMENT_CLASS(klass);
  element_class->change_state = change_state;
  element_class->send_event = send_event;
  element_class->post_message = post_message;
  GST_BIN_CLASS(klass)->handle_message = handle_message;
  gst_element_class_set_static_metadata(element_class, description.long_name,
                                        description.classification, description.description,
                                        kAuthor);
  const Owned<GstCaps> caps(gst_caps_from_string("video/x-raw; video/x-raw(memory:CUDAMemory)"));
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new(pad_name(description), description.direction,
                                          GST_PAD_ALWAYS, caps.get()));
}

void instance_init(GTypeInstance* instance, gpointer klass) {
  const BinClass& description = *static_cast<Class*>(klass)->description;
  GstElement* element = GST_ELEMENT(instance);
  const char* name = pad_name(description);
  gst_element_add_pad(
      element, gst_ghost_pad_new_no_target_from_template(
                   name, gst_element_class_get_pad_template(GST_ELEMENT_CLASS(klass), name)));
  // A pipeline sends EOS to its sources and waits for its sinks, and must know them while empty.
  const GstElementFlags role =
      description.direction == GST_PAD_SRC ? GST_ELEMENT_FLAG_SOURCE : GST_ELEMENT_FLAG_SINK;
  GST_OBJECT_FLAG_SET(element, role);
  gst_bin_set_suppressed_flags(GST_BIN(element), role);
  reinterpret_cast<Instance*>(instance)->state = description.make(GST_BIN(element));
}

}  // namespace

Bin& state_of_bin(gpointer element) {
  return state(element);
}

GType register_bin(const BinClass& description) {
  const GTypeInfo info{.class_size = sizeof(Class),
                       .class_init = class_init,
                       .class_data = &description,
                       .instance_size = sizeof(Instance),
                       .instance_init = instance_init};
  return g_type_register_static(GST_TYPE_BIN, description.type_name, &info, GTypeFlags{});
}

}  // namespace cudafilters::media
