#include "cli/check.hpp"

#include <optional>
#include <string>

#include "cli/failure.hpp"
#include "cuda/survey.hpp"
#include "gst/media/common/elements.hpp"
#include "gst/media/common/packages.hpp"

namespace cudafilters::cli {
namespace {

void report(const std::string& part, const std::string& finding) {
  constexpr std::size_t kColumn = 15;
  say(part + std::string(kColumn - part.size(), ' ') + finding);
}

bool has_element(const std::string& name) {
  return ObjectPtr<GstElementFactory>(gst_element_factory_find(name.c_str())) != nullptr;
}

/// The elements know best what they lack. Nothing if the pipeline runs to its end.
std::optional<std::string> failure_of(const char* description) {
  GError* error = nullptr;
  const media::Element pipeline = media::adopt(
      gst_parse_launch_full(description, nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error));
  if (pipeline) {
    gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
    const ObjectPtr<GstBus> bus(gst_element_get_bus(pipeline.get()));
    const Owned<GstMessage> end(gst_bus_timed_pop_filtered(
        bus.get(), 30 * GST_SECOND,
        static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
    gst_element_set_state(pipeline.get(), GST_STATE_NULL);
    if (!end) {
      return "It does not answer";
    }
    if (GST_MESSAGE_TYPE(end.get()) == GST_MESSAGE_ERROR) {
      gst_message_parse_error(end.get(), &error, nullptr);
    }
  }
  const Owned<GError> failure(error);
  return failure ? std::optional<std::string>(failure->message) : std::nullopt;
}

bool has_cuda_memory() {
  const ObjectPtr<GstElementFactory> filter(gst_element_factory_find("cudavflip"));
  const Owned<GstCaps> wanted(gst_caps_from_string("video/x-raw(memory:CUDAMemory)"));
  return filter && gst_element_factory_can_sink_any_caps(filter.get(), wanted.get()) != FALSE;
}

std::string nvcodec_elements(std::initializer_list<const char*> codecs, const char* role) {
  std::string found;
  for (const char* codec : codecs) {
    if (const std::string name = media::nvcodec_name(codec, 0, role); has_element(name)) {
      found += (found.empty() ? "" : " ") + name;
    }
  }
  return !found.empty() ? found
                        : "none. They need a GPU that has them, and gstreamer1.0-plugins-bad";
}

void check_gpu() {
  const cuda::Survey survey = cuda::survey();
  const std::optional<std::string> no_gpu =
      failure_of("cudagradientsrc backend=cuda num-buffers=1 ! fakesink");
  report("GPU", no_gpu ? "none, so the CPU does the work. " + *no_gpu : survey.gpus);
  report("Driver",
         !survey.driver.empty() ? survey.driver : "none. For an NVIDIA GPU, install nvidia-driver");
  report("CUDAMemory", has_cuda_memory() ? "yes"
                                         : "no. Build with CUDA against GStreamer 1.24 or later, "
                                           "with libgstreamer-plugins-bad1.0-dev");
  const auto check_library = [&](const char* name, const char* use, const char* description) {
    const std::optional<std::string> failure =
        no_gpu ? "It needs a GPU, and comes with the CUDA Toolkit" : failure_of(description);
    report(name, failure ? std::string("no, so no ") + use + ". " + *failure : "yes");
  };
  check_library("NVRTC", "cudakernel",
                "cudagradientsrc num-buffers=1 ! cudakernel source=\"__device__ float4 "
                "pixel(const Frame& in, int x, int y, const Params&) { return in(x, y); }\" "
                "! fakesink");
  check_library("nvJPEG", "cudajpegdec",
                "fakesrc num-buffers=0 ! cudajpegdec ! fakesink async=false");
  report("GPU decoders", nvcodec_elements({"h264", "h265", "av1", "vp9", "vp8"}, "dec"));
  report("GPU encoders", nvcodec_elements({"h264", "h265"}, "enc"));
}

}  // namespace

void check_machine() {
  report(PACKAGE, VERSION);
  report("GStreamer",
         Owned<gchar>(gst_version_string()).get() + std::string_view("GStreamer ").size());
  check_gpu();
  report("CPU decoders", has_element("cudamediasrc")
                             ? "all of libavcodec's"
                             : "none. The plugin cudafiltersmedia does not load");
  for (const media::StockElement& element : media::kStockElements) {
    report(element.factory, has_element(element.factory) ? std::string("yes; it ") + element.use
                                                         : std::string("no; it ") + element.use +
                                                               ". Install " + element.package);
  }
}

}  // namespace cudafilters::cli
