#include "gst/media/write/writer_element.hpp"

#include <gst/base/gstbasesink.h>

#include <utility>

#include "gst/base/common_properties.hpp"
#include "gst/common/reporter.hpp"
#include "gst/media/common/codec_caps.hpp"
#include "gst/media/common/profile_tag.hpp"

namespace cudafilters::media {
namespace {

/// For the streaming thread, or for when there is none.
class Writer {
 public:
  Writer(GstBaseSink* element, WriterSettings settings)
      : element_(element), settings_(std::move(settings)) {
    settings_.output.warn = [this](const std::exception& cause) { reporter_.warn(cause); };
  }

  [[nodiscard]] Reporter& reporter() { return reporter_; }
  [[nodiscard]] bool writes_pictures() const { return settings_.output.type->is_picture(); }

  void start() {
    output_ = (writes_pictures() ? open_picture_output : open_video_output)(settings_.output);
  }

  void stop() { output_.reset(); }

  GstFlowReturn write(GstBuffer* buffer) {
    const Owned<GstCaps> caps(gst_pad_get_current_caps(element_->sinkpad));
    if (!caps) {
      return GST_FLOW_NOT_NEGOTIATED;
    }
    if (!output_ || has_enough_ || gst_buffer_get_size(buffer) == 0) {
      return GST_FLOW_OK;
    }
    // If this throws, the output goes, and leaves what it has under the partial name.
    std::unique_ptr<Output> output = std::move(output_);
    has_enough_ = !output->write({buffer, caps.get(), element_->segment, colour_profile_});
    output_ = std::move(output);
    settings_.on_written(++frames_, has_enough_);
    return GST_FLOW_OK;
  }

  void note(GstEvent* event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_TAG) {
      if (std::vector<std::uint8_t> profile = profile_in(event); !profile.empty()) {
        colour_profile_ = std::move(profile);
      }
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP && output_) {
      output_->splice();
    }
  }

  void end() {
    const std::unique_ptr<Output> output = std::move(output_);
    if (!output || settings_.has_stream_failed()) {
      return;
    }
    if (frames_ == 0) {
      refuse_input("No frame came, so " + settings_.output.destination.file.string() +
                   " was not written");
    }
    output->finish();
  }

 private:
  GstBaseSink* const element_;
  WriterSettings settings_;
  Reporter reporter_{GST_ELEMENT(element_)};
  std::unique_ptr<Output> output_;
  std::vector<std::uint8_t> colour_profile_;
  guint64 frames_ = 0;
  bool has_enough_ = false;
};

struct GstCudaFiltersWriter {
  GstBaseSink parent;
  Writer* writer;
};

struct GstCudaFiltersWriterClass {
  GstBaseSinkClass parent;
};

G_DEFINE_TYPE(GstCudaFiltersWriter, gst_cuda_filters_writer, GST_TYPE_BASE_SINK)

GstBaseSinkClass* parent_class() {
  return GST_BASE_SINK_CLASS(gst_cuda_filters_writer_parent_class);
}

Writer*& writer_of(gpointer element) {
  return static_cast<GstCudaFiltersWriter*>(element)->writer;
}

GstCaps* get_caps(GstBaseSink* element, GstCaps* wanted) {
  Owned<GstCaps> caps = writer_of(element)->writes_pictures()
                            ? Owned<GstCaps>(gst_caps_from_string(
                                  "video/x-raw; image/png; image/jpeg; image/x-portable-pixmap; "
                                  "image/x-portable-graymap; image/x-portable-anymap"))
                            : caps_for_files();
  return wanted != nullptr ? gst_caps_intersect_full(wanted, caps.get(), GST_CAPS_INTERSECT_FIRST)
                           : caps.release();
}

/// The first packets are decoded before the segment starts. By those times, the base class would
/// drop them, or write them while paused.
void get_times(GstBaseSink* element, GstBuffer* /*buffer*/, GstClockTime* start,
               GstClockTime* end) {
  *start = element->segment.start;
  *end = GST_CLOCK_TIME_NONE;
}

GstFlowReturn render(GstBaseSink* element, GstBuffer* buffer) {
  GstFlowReturn flow = GST_FLOW_ERROR;
  writer_of(element)->reporter().guard([&] { flow = writer_of(element)->write(buffer); });
  return flow;
}

gboolean handle_event(GstBaseSink* element, GstEvent* event) {
  writer_of(element)->reporter().guard([&] { writer_of(element)->note(event); });
  return parent_class()->event(element, event);
}

/// For an EOS, this returns once the pipeline plays, and before the EOS message is posted.
GstFlowReturn wait_event(GstBaseSink* element, GstEvent* event) {
  const GstFlowReturn flow = parent_class()->wait_event(element, event);
  if (flow == GST_FLOW_OK && GST_EVENT_TYPE(event) == GST_EVENT_EOS) {
    writer_of(element)->reporter().guard([&] { writer_of(element)->end(); });
  }
  return flow;
}

void gst_cuda_filters_writer_class_init(GstCudaFiltersWriterClass* klass) {
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    delete writer_of(object);
    G_OBJECT_CLASS(parent_class())->finalize(object);
  };
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "File writer", "Sink/File",
                                        "Writes a video or pictures", kAuthor);
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(klass),
      gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_CAPS_ANY));

  GstBaseSinkClass& base = klass->parent;
  base.get_caps = get_caps;
  base.get_times = get_times;
  base.render = render;
  base.event = handle_event;
  base.wait_event = wait_event;
  base.start = [](GstBaseSink* element) -> gboolean {
    return writer_of(element)->reporter().guard([&] { writer_of(element)->start(); });
  };
  base.stop = [](GstBaseSink* element) -> gboolean {
    writer_of(element)->stop();
    return TRUE;
  };
}

void gst_cuda_filters_writer_init(GstCudaFiltersWriter* self) {
  GstBaseSink* sink = GST_BASE_SINK(self);
  gst_base_sink_set_sync(sink, FALSE);
  gst_base_sink_set_last_sample_enabled(sink, FALSE);
}

}  // namespace

Element make_writer(WriterSettings settings) {
  Element element =
      adopt(g_object_new(gst_cuda_filters_writer_get_type(), "name", "writer", nullptr));
  writer_of(element.get()) = new Writer(GST_BASE_SINK(element.get()), std::move(settings));
  return element;
}

void wait_until_playing(GstElement* writer) {
  GstBaseSink* sink = GST_BASE_SINK(writer);
  GST_BASE_SINK_PREROLL_LOCK(sink);
  if (sink->flushing == FALSE) {
    gst_base_sink_do_preroll(sink, nullptr);
  }
  GST_BASE_SINK_PREROLL_UNLOCK(sink);
}

}  // namespace cudafilters::media
