/**
 * SECTION:element-cudamediasrc
 * @title: cudamediasrc
 *
 * Gives the frames of a picture, a video, a server's stream or a camera: upright, progressive,
 * in standard dynamic range, and with times that start at 0.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 cudamediasrc location=photo.jpg ! cudagray ! cudamediasink location=gray.png
 * ]|
 *
 * Since: 0.2
 */
#include <gio/gio.h>
#include <gst/video/video.h>

#include <array>
#include <atomic>
#include <mutex>
#include <utility>

#include "core/error.hpp"
#include "gst/caps/colour.hpp"
#include "gst/media/bin.hpp"
#include "gst/media/read/camera.hpp"
#include "gst/media/read/frame_count.hpp"
#include "gst/media/read/reader_element.hpp"
#include "gst/media/read/timeline.hpp"

namespace cudafilters::media {
namespace {

enum class Deinterlace { fields, frames, none };

constexpr std::array<GEnumValue, 4> kDeinterlaceValues{
    choice(Deinterlace::fields, "fields", "A frame for each field, at twice the rate"),
    choice(Deinterlace::frames, "frames", "A frame for each frame"),
    choice(Deinterlace::none, "none", "Leave the fields as they are")};

struct SourceSettings : BackendSettings {
  OptionalText location;
  guint stream = 0;
  Deinterlace deinterlace = Deinterlace::fields;
  bool keeps_hdr = false;
  SharedCaps camera_caps;
  guint timeout = 10;
  guint step = 1;
  bool reuses_decoder = false;
  OptionalText active_decoder;
  bool is_live = false;
};

using SourceRow = Property<SourceSettings>;

constexpr std::array kSourceProperties{
    SourceRow::of<&SourceSettings::backend>(kBackendProperty),
    SourceRow::of<&SourceSettings::active_backend>(kActiveBackendProperty),
    SourceRow::of<&SourceSettings::device_id>(kDeviceProperty),
    SourceRow::of<&SourceSettings::location>(
        {.name = "location",
         .nick = "Location",
         .blurb = "A path, a file, http or rtsp URI, or a V4L2 device",
         .flags = kSetBeforeStart}),
    SourceRow::of<&SourceSettings::stream>({.name = "stream",
                                            .nick = "Stream",
                                            .blurb = "Which video stream to give, counted from 0",
                                            .flags = kSetBeforeStart}),
    SourceRow::of<&SourceSettings::deinterlace>({.name = "deinterlace",
                                                 .nick = "Deinterlace",
                                                 .blurb = "What to make of interlaced frames",
                                                 .type_name = "GstCudaMediaSrcDeinterlace",
                                                 .values = kDeinterlaceValues.data(),
                                                 .flags = kSetBeforeStart}),
    SourceRow::of<&SourceSettings::keeps_hdr>({.name = "hdr",
                                               .nick = "HDR",
                                               .blurb = "Leave HDR and wide gamuts as they are",
                                               .flags = kSetBeforeStart}),
    SourceRow::of<&SourceSettings::camera_caps>({.name = "camera-caps",
                                                 .nick = "Camera caps",
                                                 .blurb = "The modes of a camera to choose from",
                                                 .flags = kSetBeforeStart}),
    SourceRow::of<&SourceSettings::timeout>(
        {.name = "timeout",
         .nick = "Timeout",
         .blurb = "Seconds that a server may be silent before that is an error (0 = for ever)",
         .flags = kSetBeforeStart}),
    SourceRow::of<&SourceSettings::step>({.name = "step",
                                          .nick = "Step",
                                          .blurb = "Give one frame in so many",
                                          .low = 1,
                                          .high = G_MAXUINT,
                                          .flags = kSetAnyTime}),
    SourceRow::of<&SourceSettings::reuses_decoder>(
        {.name = "reuse-decoder",
         .nick = "Reuse decoder",
         .blurb = "Keep the GPU's decoder open for the process's next file, and take such a one",
         .flags = kSetBeforeStart}),
    SourceRow::of<&SourceSettings::is_live>(
        {.name = "is-live",
         .nick = "Is live",
         .blurb = "Whether the frames have been found to come as they are made",
         .flags = kReadOnly}),
    SourceRow::of<&SourceSettings::active_decoder>({.name = "active-decoder",
                                                    .nick = "Active decoder",
                                                    .blurb = "What decoded the last frame",
                                                    .flags = kReadOnly}),
};

/// What the frames must become, if they are HDR or of a wide gamut.
Owned<GstCaps> standard_light_for(const GstCaps* input) {
  if (read_light(input).codes_like({})) {
    return Owned<GstCaps>(gst_caps_new_any());
  }
  return Owned<GstCaps>(gst_caps_from_string("video/x-raw(ANY), colorimetry={bt709, sRGB}"));
}

Location location_of(const SourceSettings& settings) {
  if (!settings.location) {
    throw Error(Error::Kind::bad_setting, "location is not set");
  }
  return Location::find(*settings.location);
}

class Source final : public Bin, public PropertyTable<SourceSettings, kSourceProperties> {
 public:
  using Bin::Bin;

  OwnProperties& properties() override { return *this; }

  void build() override {
    const SourceSettings settings = wanted();
    publish(&SourceSettings::active_decoder, std::nullopt);
    publish(&SourceSettings::is_live, false);
    const Location location = location_of(settings);
    publish(&SourceSettings::is_live, location.is_live());
    converter_ = make_ours("cudavideoconvert", settings);
    std::vector<Element> line = raw_frames_from(location, settings);
    if (settings.deinterlace != Deinterlace::none) {
      line.push_back(make_ours("cudavideodeinterlace", settings));
      gst_util_set_object_arg(G_OBJECT(line.back().get()), "fields",
                              settings.deinterlace == Deinterlace::fields ? "all" : "first");
    }
    line.push_back(add_reference(converter_.get()));
    line.push_back(make_capsfilter());
    if (!settings.keeps_hdr) {
      ask_for_standard_light(line.back().get());
    }
    add_in_line(bin(), line);

    const ObjectPtr<GstPad> last_pad = pad_of(line.back().get(), "src");
    announce_failure(last_pad.get());
    gst_ghost_pad_set_target(pad(), last_pad.get());
    const ObjectPtr<GstPad> unconverted = pad_of(converter_.get(), "sink");
    const std::scoped_lock lock(mutex_);
    if (location.is_live()) {
      start_live_times_at_zero(pad_of(line.front().get(), "src").get());
    } else {
      clip_to_segment(unconverted.get(), first_seek_.get());
    }
    skip_frames(unconverted.get(), step_);
    is_built_ = true;
    if (first_seek_ && !location.is_live()) {
      gst_element_send_event(line.front().get(), first_seek_.release());
    }
    first_seek_.reset();
  }

  void started() override {
    publish(&SourceSettings::active_backend, active_backend_of(converter_.get()));
  }

  void stopped() override {
    converter_.reset();
    publish(&SourceSettings::active_backend, ActiveBackend::none);
    const std::scoped_lock lock(mutex_);
    is_built_ = false;
  }

  bool keeps(GstEvent* event) override {
    const std::scoped_lock lock(mutex_);
    const bool comes_early = !is_built_ && GST_EVENT_TYPE(event) == GST_EVENT_SEEK;
    if (comes_early) {
      first_seek_.reset(gst_event_ref(event));
    }
    return comes_early;
  }

  [[nodiscard]] gint64 count(const std::atomic<bool>& cancelled) const {
    const SourceSettings settings = wanted();
    return count_frames(location_of(settings), {std::chrono::seconds(settings.timeout), &cancelled},
                        settings.stream);
  }

 private:
  const char* after_setting(std::string_view /*name*/, SourceSettings& settings) override {
    step_ = settings.step;
    return nullptr;
  }

  std::vector<Element> raw_frames_from(const Location& location, const SourceSettings& settings) {
    const auto name_decoder = [this](const std::string& name) {
      publish(&SourceSettings::active_decoder, name);
    };
    if (location.kind == Location::Kind::camera) {
      Camera camera = open_camera(location.address, settings.camera_caps.get(), settings);
      name_decoder(camera.decoder);
      return std::move(camera.elements);
    }
    // Not by a tag, which would come after the caps, and so show downstream the wrong size first.
    const auto turn = [converter = converter_.get()](GstVideoOrientationMethod direction) {
      g_object_set(converter, "video-direction", direction, nullptr);
    };
    const auto note_live = [this] { publish(&SourceSettings::is_live, true); };
    std::vector<Element> line;
    line.push_back(make_reader({location, std::chrono::seconds(settings.timeout), settings.stream,
                                settings.backend_part(), settings.reuses_decoder, note_live, turn,
                                name_decoder}));
    return line;
  }

  void ask_for_standard_light(GstElement* filter) {
    add_probe(pad_of(converter_.get(), "sink").get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
              [filter](GstPadProbeInfo* info) {
                if (const GstCaps* input = caps_in(info)) {
                  g_object_set(filter, "caps", standard_light_for(input).get(), nullptr);
                }
                return GST_PAD_PROBE_OK;
              });
  }

  void announce_failure(GstPad* last_pad) {
    add_probe(last_pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [this](GstPadProbeInfo* info) {
      if (GST_EVENT_TYPE(info->data) == GST_EVENT_EOS && has_failed) {
        gst_pad_push_event(GST_PAD(pad()),
                           gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM,
                                                gst_structure_new_empty(kFailureEvent)));
      }
      return GST_PAD_PROBE_OK;
    });
  }

  Element converter_;
  std::atomic<guint> step_ = SourceSettings{}.step;
  std::mutex mutex_;  // Guards these two.
  bool is_built_ = false;
  Owned<GstEvent> first_seek_;
};

gint64 on_count_frames(GstElement* element, GCancellable* cancellable, GError** error) {
  std::atomic<bool> cancelled = false;
  void (*const cancel)(GCancellable*, std::atomic<bool>*) = [](auto*, auto* flag) { *flag = true; };
  const gulong handler =
      cancellable != nullptr
          ? g_cancellable_connect(cancellable, G_CALLBACK(cancel), &cancelled, nullptr)
          : 0;
  gint64 frames = -1;
  try {
    frames = static_cast<const Source&>(state_of_bin(element)).count(cancelled);
  } catch (const Interrupted&) {
    g_cancellable_set_error_if_cancelled(cancellable, error);
  } catch (const std::exception& failure) {
    set_error(error, failure);
  }
  g_cancellable_disconnect(cancellable, handler);
  return frames;
}

void install_properties_and_signals(GObjectClass* object_class) {
  Source::install_properties(object_class);

  /**
   * GstCudaMediaSrc::count-frames:
   * @cancellable: (nullable): a #GCancellable
   * @error: (nullable): where to put a #GError
   *
   * Reads the whole file once more, in any state.
   *
   * Returns: how many frames it gives with `deinterlace=frames` and a `step` of 1, or -1.
   */
  g_signal_new_class_handler("count-frames", G_TYPE_FROM_CLASS(object_class), kActionSignal,
                             G_CALLBACK(on_count_frames), nullptr, nullptr, nullptr, G_TYPE_INT64,
                             2, G_TYPE_CANCELLABLE, G_TYPE_POINTER);
}

constexpr BinClass kSource{
    .type_name = "GstCudaMediaSrc",
    .long_name = "Media source",
    .classification = "Source/Video",
    .description = "Upright, progressive frames from any picture, video, stream or camera",
    .direction = GST_PAD_SRC,
    .install_properties = install_properties_and_signals,
    .make = [](GstBin* bin) -> Bin* { return new Source(bin); }};

}  // namespace

GType register_media_source() {
  return register_bin(kSource);
}

}  // namespace cudafilters::media
