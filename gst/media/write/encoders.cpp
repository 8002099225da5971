#include "gst/media/write/encoders.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/error.hpp"
#include "gst/common/debug.hpp"
#include "gst/media/common/packages.hpp"

namespace cudafilters::media {
namespace {

/// Encoders have other properties in each GStreamer, so one that is not there is passed over.
void set(GstElement* encoder, const char* property, const std::string& value) {
  gst_util_set_object_arg(G_OBJECT(encoder), property, value.c_str());
}

/// Through three points: the encoder's values for the qualities 0, 75 and 100.
std::string level(int quality, int worst, int usual, int best) {
  return std::to_string(std::lround(quality <= 75 ? std::lerp(worst, usual, quality / 75.0)
                                                  : std::lerp(usual, best, (quality - 75) / 25.0)));
}

void set_up_x264(GstElement* encoder, const EncoderJob& job) {
  set(encoder, "speed-preset", "veryfast");
  set(encoder, "pass", "qual");
  set(encoder, "quantizer", level(job.quality, 45, 19, 4));
  set(encoder, "vbv-buf-capacity", "0");  // Or the quality is capped at 2 Mbit/s.
  if (job.is_live) {
    set(encoder, "tune", "zerolatency");  // Frames that it holds are lost if the process is killed.
  }
}

void set_up_x265(GstElement* encoder, const EncoderJob& job) {
  set(encoder, "speed-preset", "veryfast");
  set(encoder, "tune", job.is_live ? "zerolatency" : "0");
  set(encoder, "option-string", "crf=" + level(job.quality, 45, 18, 4));
}

void set_up_vp9(GstElement* encoder, const EncoderJob& job) {
  // Its own "cq" mode spends up to the target bitrate.
  set(encoder, "min-quantizer", level(job.quality, 63, 22, 2));
  set(encoder, "max-quantizer", level(job.quality, 63, 22, 2));
  set(encoder, "deadline", "1");  // Five times as fast as the next, for files an eighth larger.
  set(encoder, "cpu-used", job.is_live ? "8" : "6");
  set(encoder, "lag-in-frames", "0");
  set(encoder, "row-mt", "true");
  set(encoder, "threads", std::to_string(std::min(g_get_num_processors(), 16U)));
}

void set_up_openh264(GstElement* encoder, const EncoderJob& job) {
  set(encoder, "rate-control", "quality");
  set(encoder, "bitrate", "100000000");
  set(encoder, "qp-min", level(job.quality, 48, 20, 4));
  set(encoder, "qp-max", level(job.quality, 48, 20, 4));
}

void set_up_nvenc(GstElement* encoder, const EncoderJob& job) {
  set(encoder, "rc-mode", "constqp");
  for (const char* property : {"qp-const", "qp-const-i", "qp-const-p", "qp-const-b"}) {
    set(encoder, property, level(job.quality, 48, 20, 4));
  }
}

struct Choice {
  std::string factory;
  void (*set_up)(GstElement*, const EncoderJob&);
  bool is_on_gpu = false;
};

std::vector<Choice> choices_for(const EncoderJob& job) {
  const Choice vp9{"vp9enc", set_up_vp9};
  if (job.container == FileFormat::webm) {
    return {vp9};
  }
  std::vector<Choice> choices;
  if (job.backend.backend != WantedBackend::cpu) {
    choices.push_back({nvcodec_name(job.is_hdr ? "h265" : "h264", job.backend.device_id, "enc"),
                       set_up_nvenc, true});
  }
  if (!job.is_hdr) {
    choices.push_back({"x264enc", set_up_x264});
    choices.push_back({"openh264enc", set_up_openh264});
    return choices;
  }
  choices.push_back({"x265enc", set_up_x265});
  if (job.container != FileFormat::mov) {
    choices.push_back(vp9);
  }
  return choices;
}

/// A GPU refuses some sizes and depths, and has only so many sessions, and says so only when tried.
bool encodes_a_frame(const Choice& choice, const EncoderJob& job) {
  const Element encoder = make_if_ranked(choice.factory);
  const Element source = make_ours("cudagradientsrc", {.backend = WantedBackend::cpu});
  const Element sink = make("fakesink");
  const Owned<GstCaps> caps(gst_caps_new_simple(
      "video/x-raw", "format", G_TYPE_STRING, job.is_hdr ? "P010_10LE" : "NV12", "width",
      G_TYPE_INT, job.width & ~1, "height", G_TYPE_INT, job.height & ~1, nullptr));
  if (!encoder ||
      gst_caps_can_intersect(
          Owned<GstCaps>(gst_pad_query_caps(pad_of(encoder.get(), "sink").get(), nullptr)).get(),
          caps.get()) == FALSE) {
    return false;
  }
  choice.set_up(encoder.get(), job);
  set(source.get(), "num-buffers", "1");
  set(sink.get(), "sync", "false");
  const Element trial = adopt(gst_pipeline_new("encoder-trial"));
  add_in_line(GST_BIN(trial.get()),
              {source.get(), make_capsfilter(caps.get()).get(), encoder.get(), sink.get()});
  const bool has_started =
      gst_element_set_state(trial.get(), GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
  const ObjectPtr<GstBus> bus(gst_element_get_bus(trial.get()));
  const Owned<GstMessage> end(
      gst_bus_timed_pop_filtered(bus.get(), has_started ? 10 * GST_SECOND : 0,
                                 static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
  gst_element_set_state(trial.get(), GST_STATE_NULL);
  return end && GST_MESSAGE_TYPE(end.get()) == GST_MESSAGE_EOS;
}

}  // namespace

Element choose_encoder(const EncoderJob& job) {
  if (constexpr int kLongestSide = 16384;
      std::min(job.width, job.height) < 2 || std::max(job.width, job.height) > kLongestSide) {
    refuse_input("A video must be 2 to 16384 pixels a side, and these frames are " +
                 std::to_string(job.width) + "x" + std::to_string(job.height));
  }
  const std::vector<Choice> choices = choices_for(job);
  for (const Choice& choice : choices) {
    Element encoder = !choice.is_on_gpu || encodes_a_frame(choice, job)
                          ? adopt(gst_element_factory_make(choice.factory.c_str(), nullptr))
                          : nullptr;
    if (encoder) {
      choice.set_up(encoder.get(), job);
      return encoder;
    }
    GST_INFO("Not encoding with %s", choice.factory.c_str());
  }
  throw Error(Error::Kind::not_installed,
              why_missing(std::ranges::find(choices, false, &Choice::is_on_gpu)->factory));
}

Element parse_encoder(const std::string& description) {
  GError* error = nullptr;
  Element encoder = adopt(gst_parse_bin_from_description_full(
      description.c_str(), TRUE, nullptr,
      static_cast<GstParseFlags>(GST_PARSE_FLAG_FATAL_ERRORS |
                                 GST_PARSE_FLAG_NO_SINGLE_ELEMENT_BINS),
      &error));
  const Owned<GError> failure(error);
  if (failure || !encoder || !pad_of(encoder.get(), "sink") || !pad_of(encoder.get(), "src")) {
    throw Error(Error::Kind::bad_setting,
                "encoder is \"" + description + "\", which is no encoder" +
                    (failure ? std::string(": ") + failure->message : ""));
  }
  return encoder;
}

}  // namespace cudafilters::media
