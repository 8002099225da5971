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
#include <gst/video/video.h>

#include <array>
#include <mutex>
#include <utility>

#include "core/error.hpp"
#include "gst/caps/colour.hpp"
#include "gst/media/bin.hpp"
#include "gst/media/read/camera.hpp"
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
  OptionalText active_decoder;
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

class Source final : public Bin, public PropertyTable<SourceSettings, kSourceProperties> {
 public:
  using Bin::Bin;

  OwnProperties& properties() override { return *this; }

  void build() override {
    const SourceSettings settings = wanted();
    if (!settings.location) {
      throw Error(Error::Kind::bad_setting, "location is not set");
    }
    publish(&SourceSettings::active_decoder, std::nullopt);
    const Location location = Location::find(*settings.location);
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
    if (location.is_live()) {
      start_live_times_at_zero(pad_of(line.front().get(), "src").get());
    } else {
      clip_to_segment(last_pad.get());
    }
    announce_failure(last_pad.get());
    gst_ghost_pad_set_target(pad(), last_pad.get());
    const std::scoped_lock lock(mutex_);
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

 private:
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
    std::vector<Element> line;
    line.push_back(make_reader({location, std::chrono::seconds(settings.timeout), settings.stream,
                                settings.backend_part(), turn, name_decoder}));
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
  std::mutex mutex_;  // Guards these two.
  bool is_built_ = false;
  Owned<GstEvent> first_seek_;
};

constexpr BinClass kSource{
    .type_name = "GstCudaMediaSrc",
    .long_name = "Media source",
    .classification = "Source/Video",
    .description = "Upright, progressive frames from any picture, video, stream or camera",
    .direction = GST_PAD_SRC,
    .install_properties = Source::install_properties,
    .make = [](GstBin* bin) -> Bin* { return new Source(bin); }};

}  // namespace

GType register_media_source() {
  return register_bin(kSource);
}

}  // namespace cudafilters::media
