#include "cli/pipeline.hpp"

#include <gst/video/video.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "cli/failure.hpp"

namespace cudafilters::cli {
namespace {

using media::Element;

Element make_file_sink(const Job& job, const Options& options) {
  Element sink = media::make("cudamediasink");
  const bool is_local = job.input.kind == media::Location::Kind::file;
  g_object_set(sink.get(), "location", job.output.c_str(), "keep-from",
               is_local ? job.input.address.c_str() : nullptr, "keep-sound",
               gboolean{options.sound}, "keep-tags", gboolean{options.tags}, "quality",
               options.quality, "hdr", gboolean{options.hdr}, "overwrite",
               gboolean{options.overwrite}, "number-frames", gboolean{!job.is_in_folder}, nullptr);
  return sink;
}

Element make_window() {
  // With no display, autovideosink would drop the frames and call that success.
  if (g_getenv("DISPLAY") == nullptr && g_getenv("WAYLAND_DISPLAY") == nullptr) {
    throw std::runtime_error("There is no display to open a window on");
  }
  return media::make("autovideosink");
}

/// The largest size of the picture's shape in the box, with square pixels.
Owned<GstCaps> fitted(const GstVideoInfo& picture, Box box) {
  const double shape = 1.0 * picture.width * picture.par_n / picture.par_d / picture.height;
  const bool fills_width = box.height == 0 || (box.width > 0 && box.width <= box.height * shape);
  const auto rounded = [](double side) {
    return static_cast<int>(std::clamp(side + 0.5, 1.0, 1e6));
  };
  return Owned<GstCaps>(gst_caps_from_string(
      ("video/x-raw(ANY), pixel-aspect-ratio=1/1, width=" +
       std::to_string(fills_width ? box.width : rounded(box.height * shape)) +
       ", height=" + std::to_string(fills_width ? rounded(box.width / shape) : box.height))
          .c_str()));
}

void add_scaler(std::vector<Element>& line, Box box) {
  Element scaler = media::make("cudavideoconvert");
  Element filter = media::make_capsfilter();
  g_object_set(scaler.get(), "add-borders", FALSE, nullptr);
  media::add_probe(media::pad_of(scaler.get(), "sink").get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                   [box, filter = filter.get()](GstPadProbeInfo* info) {
                     const GstCaps* caps = media::caps_in(info);
                     if (GstVideoInfo picture;
                         caps != nullptr && gst_video_info_from_caps(&picture, caps) != FALSE) {
                       g_object_set(filter, "caps", fitted(picture, box).get(), nullptr);
                     }
                     return GST_PAD_PROBE_OK;
                   });
  line.push_back(std::move(scaler));
  line.push_back(std::move(filter));
}

/// A live source cannot be told where to stop, and filters such as imagefreeze make more frames.
void end_after(Time duration, GstElement* last_filter, GstElement* sink) {
  media::add_probe(media::pad_of(last_filter, "src").get(), GST_PAD_PROBE_TYPE_BUFFER,
                   [=, first = std::optional<Time>()](GstPadProbeInfo* info) mutable {
                     const Time time(GST_PAD_PROBE_INFO_BUFFER(info)->pts);
                     first = first.value_or(time);
                     if (time - *first < duration) {
                       return GST_PAD_PROBE_OK;
                     }
                     gst_pad_send_event(media::pad_of(sink, "sink").get(), gst_event_new_eos());
                     return media::refuse_buffer(info, GST_FLOW_EOS);
                   });
}

void set_backend(GstElement* pipeline, const std::string& backend) {
  GstIterator* elements = gst_bin_iterate_recurse(GST_BIN(pipeline));
  Owned<gchar> name(g_strdup(backend.c_str()));
  gst_iterator_foreach(
      elements,
      [](const GValue* value, gpointer wanted) {
        auto* element = static_cast<GstElement*>(g_value_get_object(value));
        if (is_ours(gst_element_get_factory(element))) {
          gst_util_set_object_arg(G_OBJECT(element), "backend", static_cast<gchar*>(wanted));
        }
      },
      name.get());
  gst_iterator_free(elements);
}

}  // namespace

Pipeline::Pipeline(const Job& job, const Options& options, const Filters& filters)
    : options_(options),
      input_kind_(job.input.kind),
      has_window_(!job.is_in_folder && job.output == kWindow),
      pipeline_(media::adopt(gst_pipeline_new(nullptr))),
      source_(media::make("cudamediasrc")),
      sink_(has_window_ ? make_window() : make_file_sink(job, options)) {
  g_object_set(source(), "location", job.input.address.c_str(), "hdr",
               gboolean{options.hdr && !has_window_}, nullptr);
  std::vector<Element> line;
  line.push_back(add_reference(source()));
  if (Element own = filters.make()) {
    line.push_back(std::move(own));
  }
  if (options.size) {
    add_scaler(line, *options.size);
  }
  if (has_window_) {
    line.push_back(media::make("cudavideoconvert"));
    line.push_back(media::make("queue"));
  }
  line.push_back(add_reference(sink()));
  media::add_in_line(GST_BIN(get()), line);
  if (options.backend) {
    set_backend(get(), *options.backend);
  }

  if (options.start > Time::zero() || options.duration) {
    gst_element_seek(source(), 1, GST_FORMAT_TIME, GST_SEEK_FLAG_ACCURATE, GST_SEEK_TYPE_SET,
                     options.start.count(), GST_SEEK_TYPE_SET,
                     options.duration ? (options.start + *options.duration).count() : -1);
  }
  if (options.duration) {
    end_after(*options.duration, line[line.size() - 2].get(), sink());
  }
  watch_source(job.input.is_live());
}

void Pipeline::watch_source(bool is_live) {
  media::add_probe(media::pad_of(source(), "src").get(), GST_PAD_PROBE_TYPE_BUFFER,
                   [this, is_live](GstPadProbeInfo* info) {
                     const Time time = Time(GST_PAD_PROBE_INFO_BUFFER(info)->pts) - options_.start;
                     if (is_live && time < Time::zero()) {
                       return GST_PAD_PROBE_DROP;
                     }
                     position_ = time.count();
                     ++frames_read_;
                     return GST_PAD_PROBE_OK;
                   });
}

std::int64_t Pipeline::frames() const {
  gint64 count = frames_read_;
  if (!has_window_) {
    g_object_get(sink(), "frames", &count, nullptr);
  }
  return count;
}

std::optional<Time> Pipeline::input_length() const {
  gint64 length = -1;
  gst_element_query_duration(source(), GST_FORMAT_TIME, &length);
  return length > 0 ? std::optional(Time(length)) : std::nullopt;
}

std::optional<Time> Pipeline::length() const {
  const std::optional<Time> whole = input_length();
  return whole ? std::min(*whole - options_.start, options_.duration.value_or(Time::max()))
               : options_.duration;
}

// A web camera is not known as live by its address.
bool Pipeline::is_recording() const {
  return input_kind_ != media::Location::Kind::file && !input_length();
}

}  // namespace cudafilters::cli
