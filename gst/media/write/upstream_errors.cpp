#include "gst/media/write/upstream_errors.hpp"

#include "gst/caps/graph.hpp"
#include "gst/common/pipeline_watch.hpp"

namespace cudafilters::media {
namespace {

bool feeds(GstObject* culprit, GstPad* sink_pad) {
  const ObjectPtr<GstObject> sink(gst_pad_get_parent(sink_pad));
  return gst_object_has_as_ancestor(culprit, sink.get()) != FALSE ||
         meets(sink_pad, [&](const Neighbour& each) {
           return each.element &&
                  gst_object_has_as_ancestor(culprit, GST_OBJECT(each.element.get())) != FALSE;
         });
}

}  // namespace

UpstreamErrors::UpstreamErrors(GstPad* sink_pad)
    : watch_(std::make_shared<Watch>(add_reference(sink_pad))),
      bus_(gst_element_get_bus(GST_ELEMENT(pipeline_of(GST_PAD_PARENT(sink_pad)).get()))) {
  if (!bus_) {
    return;
  }
  using Shared = std::shared_ptr<Watch>;
  const auto note = +[](GstBus* /*bus*/, GstMessage* message, Shared* watch) noexcept {
    if (message->src != nullptr && feeds(message->src, (*watch)->pad.get())) {
      (*watch)->has_seen_one = true;
    }
  };
  gst_bus_enable_sync_message_emission(bus_.get());
  handler_ = g_signal_connect_data(
      bus_.get(), "sync-message::error", G_CALLBACK(note), new Shared(watch_),
      [](gpointer watch, GClosure* /*closure*/) { delete static_cast<Shared*>(watch); },
      GConnectFlags{});
}

UpstreamErrors::~UpstreamErrors() {
  if (bus_) {
    g_signal_handler_disconnect(bus_.get(), handler_);
    gst_bus_disable_sync_message_emission(bus_.get());
  }
}

}  // namespace cudafilters::media
