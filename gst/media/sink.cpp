/**
 * SECTION:element-cudamediasink
 * @title: cudamediasink
 *
 * Writes frames as the video or the picture that a name's extension says, in a form that every
 * player takes. The file takes its name only once it is whole.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 cudamediasrc location=in.mov ! cudagray \
 *   ! cudamediasink location=out.mp4 keep-from=in.mov
 * ]|
 *
 * Since: 0.2
 */
#include <array>
#include <atomic>
#include <optional>
#include <utility>

#include "core/error.hpp"
#include "gst/caps/caps.hpp"
#include "gst/caps/graph.hpp"
#include "gst/media/bin.hpp"
#include "gst/media/common/codec_caps.hpp"
#include "gst/media/write/encoders.hpp"
#include "gst/media/write/steady_stream.hpp"
#include "gst/media/write/stored_caps.hpp"
#include "gst/media/write/upstream.hpp"
#include "gst/media/write/upstream_errors.hpp"
#include "gst/media/write/writer_element.hpp"

namespace cudafilters::media {
namespace {

struct SinkSettings : BackendSettings {
  OptionalText location;
  OptionalText keep_from;
  bool keeps_sound = true;
  bool keeps_tags = true;
  int quality = 75;
  bool keeps_hdr = false;
  OptionalText encoder;
  bool overwrites = true;
  bool numbers_frames = true;
  OptionalText active_encoder;
  gint64 frames = 0;
};

using SinkRow = Property<SinkSettings>;

constexpr PropertyInfo setting(const char* name, const char* nick, const char* blurb) {
  return {.name = name, .nick = nick, .blurb = blurb, .flags = kSetBeforeStart};
}

constexpr std::array kSinkProperties{
    SinkRow::of<&SinkSettings::backend>(kBackendProperty),
    SinkRow::of<&SinkSettings::active_backend>(kActiveBackendProperty),
    SinkRow::of<&SinkSettings::device_id>(kDeviceProperty),
    SinkRow::of<&SinkSettings::location>(
        setting("location", "Location", "The file to write, whose extension picks the format")),
    SinkRow::of<&SinkSettings::keep_from>(setting(
        "keep-from", "Keep from", "A file whose sound, subtitles, chapters and tags go in too")),
    SinkRow::of<&SinkSettings::keeps_sound>(
        setting("keep-sound", "Keep sound", "Whether that file's sound is kept")),
    SinkRow::of<&SinkSettings::keeps_tags>(
        setting("keep-tags", "Keep tags", "Whether that file's tags and camera data are kept")),
    SinkRow::of<&SinkSettings::quality>({.name = "quality",
                                         .nick = "Quality",
                                         .blurb = "From the smallest file to the best picture",
                                         .low = 0,
                                         .high = 100,
                                         .flags = kSetBeforeStart}),
    SinkRow::of<&SinkSettings::keeps_hdr>(
        setting("hdr", "HDR", "Keep HDR input as 10-bit H.265 or VP9")),
    SinkRow::of<&SinkSettings::encoder>(setting(
        "encoder", "Encoder", "An element, or a description of one, in place of our choice")),
    SinkRow::of<&SinkSettings::overwrites>(
        setting("overwrite", "Overwrite", "Whether a file that exists may be replaced")),
    SinkRow::of<&SinkSettings::numbers_frames>(
        setting("number-frames", "Number frames",
                "Whether %d or %04d in a picture's name stands for the frame's number")),
    SinkRow::of<&SinkSettings::active_encoder>({.name = "active-encoder",
                                                .nick = "Active encoder",
                                                .blurb = "What encodes the frames",
                                                .flags = kReadOnly}),
    SinkRow::of<&SinkSettings::frames>({.name = "frames",
                                        .nick = "Frames",
                                        .blurb = "How many frames have been written",
                                        .low = 0,
                                        .high = G_MAXINT64,
                                        .flags = kReadOnly}),
};

OutputSettings output_for(const SinkSettings& settings) {
  if (!settings.location) {
    throw Error(Error::Kind::bad_setting, "location is not set");
  }
  OutputSettings output{.destination = {*settings.location, settings.overwrites},
                        .type = output_type(*settings.location),
                        .keeping = {.sound = settings.keeps_sound, .tags = settings.keeps_tags},
                        .quality = settings.quality,
                        .numbers_frames = settings.numbers_frames};
  if (output.type == nullptr) {
    throw Error(Error::Kind::bad_setting, why_unknown_extension(*settings.location));
  }
  if (settings.keep_from && !settings.keep_from->empty()) {
    const Location& from = output.keeping.from.emplace(Location::find(*settings.keep_from));
    if (from.kind != Location::Kind::file) {
      throw Error(Error::Kind::bad_setting, "keep-from must be a file, and is " + from.name);
    }
    output.destination.spared.emplace_back(from.address);
  }
  return output;
}

const char* picture_library(FileFormat format) {
  return format == FileFormat::png ? "libpng" : format == FileFormat::jpeg ? "libjpeg" : "none";
}

/// queue ! cudavideoconvert ! capsfilter ! [encoder ! [parser !]] writer. The encoder depends on
/// the first caps, so the writer is linked when those come.
class Sink final : public Bin, public PropertyTable<SinkSettings, kSinkProperties> {
 public:
  explicit Sink(GstBin* bin) : Bin(bin) {
    add_probe(GST_PAD(pad()), GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
              [this](GstPadProbeInfo* info) { return end_after_one_picture(info); });
  }

  OwnProperties& properties() override { return *this; }

  void build() override {
    publish(&SinkSettings::active_encoder, std::nullopt);
    publish(&SinkSettings::frames, 0);
    run_ = {.settings = wanted()};
    OutputSettings output = output_for(run_.settings);
    look_upstream(GST_PAD(pad()), output);
    run_.type = output.type;
    if (run_.settings.encoder && !run_.settings.encoder->empty()) {
      run_.encoder = parse_encoder(*run_.settings.encoder);
    }
    errors_.emplace(GST_PAD(pad()));
    has_enough_ = false;
    run_.writer =
        make_writer({std::move(output),
                     [this] { return errors_->any() || has_failed || run_.has_source_failed; },
                     [this](guint64 frames, bool has_enough) {
                       publish(&SinkSettings::frames, static_cast<gint64>(frames));
                       has_enough_ = has_enough;
                     }});

    const Element queue = make("queue");
    g_object_set(queue.get(), "max-size-buffers", 4U, "max-size-bytes", 0U, "max-size-time",
                 guint64{0}, "silent", TRUE, nullptr);
    run_.converter = make_ours("cudavideoconvert", run_.settings);
    gst_util_set_object_arg(G_OBJECT(run_.converter.get()), "alpha-mode", "blend");
    run_.filter = make_capsfilter();
    add_in_line(bin(), {queue.get(), run_.converter.get(), run_.filter.get()});
    add_in_line(bin(), {run_.writer.get()});
    shield_upstream(pad_of(queue.get(), "src").get());
    add_probe(pad_of(queue.get(), "src").get(),
              GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_BUFFER,
              [this](GstPadProbeInfo* info) { return note(info); });
    if (!run_.type->is_picture()) {
      hold_to_first_frame(run_.converter.get(), run_.filter.get());
      keep_one_timeline(pad_of(run_.converter.get(), "src").get());
    }
    gst_ghost_pad_set_target(pad(), pad_of(queue.get(), "sink").get());
  }

  void started() override {
    publish(&SinkSettings::active_backend, active_backend_of(run_.converter.get()));
  }

  void stopped() override {
    run_ = {};
    errors_.reset();
    publish(&SinkSettings::active_backend, ActiveBackend::none);
  }

 private:
  /// Not by the writer, since a queue that is told EOS never answers a query that it holds. And a
  /// tee is not told at all, since it would stop its other branches.
  GstPadProbeReturn end_after_one_picture(GstPadProbeInfo* info) const {
    if (!has_enough_) {
      return GST_PAD_PROBE_OK;
    }
    const ObjectPtr<GstPad> inside(gst_ghost_pad_get_target(pad()));
    if (inside && !GST_PAD_IS_EOS(inside.get())) {
      gst_pad_send_event(inside.get(), gst_event_new_eos());
    }
    return GST_IS_BUFFER(info->data) && !meets(GST_PAD(pad()), &Neighbour::is_junction)
               ? refuse_buffer(info, GST_FLOW_EOS)
               : GST_PAD_PROBE_DROP;
  }

  GstPadProbeReturn note(GstPadProbeInfo* info) {
    if (GST_IS_BUFFER(info->data)) {
      run_.has_frames = true;
      wait_until_playing(run_.writer.get());
      return GST_PAD_PROBE_OK;
    }
    if (const GstCaps* caps = caps_in(info); caps != nullptr && !has_failed) {
      has_failed = !reporter().guard([&] { follow(VideoStream::from_caps(caps)); });
    }
    run_.has_source_failed |= gst_event_has_name(GST_EVENT(info->data), kFailureEvent) != FALSE;
    if (!run_.is_linked && GST_EVENT_TYPE(info->data) == GST_EVENT_EOS) {
      gst_pad_send_event(pad_of(run_.writer.get(), "sink").get(), gst_event_new_eos());
    }
    return GST_PAD_PROBE_OK;
  }

  void follow(const VideoStream& input) {
    const bool has_alpha = input.picture.format->find('A').has_value();
    g_object_set(run_.converter.get(), "border-color", has_alpha ? 0xFFFFFFFFU : 0xFF000000U,
                 nullptr);
    const bool is_hdr =
        run_.settings.keeps_hdr && input.picture.light.transfer != Light::Transfer::sdr;
    if (!run_.is_linked) {
      link_writer(input, is_hdr);
    }
    if (run_.type->is_picture() && !run_.encoder) {
      set_filter(picture_caps(run_.type->format, input).get());
    } else if (run_.type->is_picture()) {
      set_filter(Owned<GstCaps>(gst_caps_from_string("video/x-raw, pixel-aspect-ratio=1/1")).get());
    } else if (!run_.has_frames) {
      set_filter(video_caps(run_.encoder.get(), input, is_hdr).get());
    }
  }

  void link_writer(const VideoStream& input, bool is_hdr) {
    if (!run_.encoder && !run_.type->is_picture()) {
      run_.encoder = choose_encoder({run_.type->format, is_hdr, is_fed_live(GST_PAD(pad())),
                                     run_.settings.quality, input.picture.width,
                                     input.picture.height, run_.settings.backend_part()});
    }
    const Element parser = run_.encoder ? parser_for_encoder() : nullptr;
    add_in_line(bin(), {run_.filter.get(), run_.encoder.get(), parser.get(), run_.writer.get()});
    run_.is_linked = true;
    for (GstElement* added : {parser.get(), run_.encoder.get()}) {
      if (added != nullptr) {
        gst_element_sync_state_with_parent(added);
      }
    }
    publish(&SinkSettings::active_encoder,
            run_.encoder ? factory_name(run_.encoder.get()) : picture_library(run_.type->format));
  }

  /// Null unless the encoder's stream must be repacked for a file.
  Element parser_for_encoder() {
    const Owned<GstCaps> made(gst_pad_query_caps(pad_of(run_.encoder.get(), "src").get(), nullptr));
    const Owned<GstCaps> taken(
        gst_pad_query_caps(pad_of(run_.writer.get(), "sink").get(), nullptr));
    if (gst_caps_can_intersect(made.get(), taken.get()) != FALSE) {
      return nullptr;
    }
    const auto* kind = gst_caps_get_size(made.get()) > 0
                           ? gst_structure_get_name(gst_caps_get_structure(made.get(), 0))
                           : "nothing";
    const Owned<GstCaps> any_of_kind(gst_caps_new_empty_simple(kind));
    if (gst_caps_can_intersect(any_of_kind.get(), taken.get()) == FALSE) {
      throw Error(Error::Kind::bad_setting, std::string("The encoder makes ") + kind +
                                                ", which cannot go into " +
                                                *run_.settings.location);
    }
    return make_parser(any_of_kind.get());
  }

  void set_filter(const GstCaps* caps) const {
    g_object_set(run_.filter.get(), "caps", caps, nullptr);
  }

  /// From `build` on, this is the queue's thread's.
  struct Run {
    SinkSettings settings;
    const OutputType* type = nullptr;
    Element converter;
    Element filter;
    Element encoder;
    Element writer;
    bool is_linked = false;
    bool has_frames = false;
    bool has_source_failed = false;
  };

  Run run_;
  std::atomic<bool> has_enough_ = false;
  std::optional<UpstreamErrors> errors_;
};

constexpr BinClass kSink{
    .type_name = "GstCudaMediaSink",
    .long_name = "Media sink",
    .classification = "Sink/Video/File",
    .description = "Writes a video or pictures, in the format that the name says",
    .direction = GST_PAD_SINK,
    .install_properties = Sink::install_properties,
    .make = [](GstBin* bin) -> Bin* { return new Sink(bin); }};

}  // namespace

GType register_media_sink() {
  return register_bin(kSink);
}

}  // namespace cudafilters::media
