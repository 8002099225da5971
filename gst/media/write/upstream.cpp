#include "gst/media/write/upstream.hpp"

#include "gst/caps/graph.hpp"
#include "gst/media/common/elements.hpp"

namespace cudafilters::media {

void look_upstream(GstPad* pad, OutputSettings& output) {
  walk(pad, [&](const Neighbour& each) {
    const bool is_ours = each.is_from("cudafiltersmedia", "cudamediasrc");
    gchar* location = nullptr;
    if (is_ours || each.is_from("coreelements", "filesrc")) {
      g_object_get(each.element.get(), "location", &location, nullptr);
    }
    if (const Owned<gchar> text{location}) {
      const Owned<gchar> from_uri(g_filename_from_uri(location, nullptr, nullptr));
      const auto& file =
          output.destination.spared.emplace_back(from_uri ? from_uri.get() : location);
      if (std::error_code missing; is_ours && output.keeping.from &&
                                   equivalent(file, output.keeping.from->address, missing)) {
        g_object_get(each.element.get(), "stream", &output.keeping.stream, nullptr);
      }
    }
    return true;
  });
}

void shield_upstream(GstPad* queue_source) {
  add_probe(queue_source,
            unsigned{GST_PAD_PROBE_TYPE_EVENT_UPSTREAM} | GST_PAD_PROBE_TYPE_QUERY_UPSTREAM |
                GST_PAD_PROBE_TYPE_PUSH,
            [](GstPadProbeInfo* info) {
              if (GST_IS_EVENT(info->data)) {
                return GST_EVENT_TYPE(info->data) == GST_EVENT_RECONFIGURE ? GST_PAD_PROBE_DROP
                                                                           : GST_PAD_PROBE_OK;
              }
              GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
              if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS) {
                return GST_PAD_PROBE_OK;
              }
              GstCaps* wanted = nullptr;
              gst_query_parse_caps(query, &wanted);
              gst_query_set_caps_result(query, wanted != nullptr ? wanted : GST_CAPS_ANY);
              return GST_PAD_PROBE_HANDLED;
            });
}

bool is_fed_live(GstPad* pad) {
  const Owned<GstQuery> query(gst_query_new_latency());
  gboolean is_live = FALSE;
  if (gst_pad_peer_query(pad, query.get()) != FALSE) {
    gst_query_parse_latency(query.get(), &is_live, nullptr, nullptr);
  }
  return is_live != FALSE;
}

}  // namespace cudafilters::media
