// Whole pipelines on the GPU.
#include <future>
#include <thread>

#include "tests/bench/pipeline_rig.hpp"
#include "tests/support/reference.hpp"

namespace bench {
namespace {

namespace reference = test::reference;
using test::Image;
using test::Spec;

constexpr const char* kFlip = "cudavflip backend=cuda";
constexpr const char* kPeerFlip = "cudaconvertscale video-direction=vert";
constexpr const char* kIdentity =
    "__device__ float4 pixel(const Frame& in, int x, int y, const Params& p) { return in(x, y); }";

Image flipped(const Image& in) {
  return reference::flip(in);
}

Image grayed(const Image& in) {
  return reference::gray(in, reference::gray_output(in.spec, "GRAY8"));
}

/// Many pipelines, each on its own thread. A frame's time is the whole time over all frames.
class CrowdRig final : public Rig {
 public:
  static constexpr int kPipelines = 16;

  explicit CrowdRig(const PipelineSetup& setup) {
    for (int index = 0; index < kPipelines; ++index) {
      rigs_.push_back(std::make_unique<PipelineRig>(setup));
    }
  }

  Measurement run() override {
    constexpr int kFramesEach = 100;
    return time_frames(kPipelines * kFramesEach, [this] {
      std::vector<std::future<void>> running;
      running.reserve(rigs_.size());
      for (const auto& rig : rigs_) {
        running.push_back(std::async(std::launch::async, [&rig] { rig->advance(kFramesEach); }));
      }
      std::ranges::for_each(running, &std::future<void>::get);
    });
  }

 private:
  std::vector<std::unique_ptr<PipelineRig>> rigs_;
};

/// From setting a function that was never compiled, while frames flow, to its first frame.
class EditRig final : public Rig {
 public:
  explicit EditRig(const PipelineSetup& setup) : rig_(setup) {
    gst_pad_add_probe(GST_BASE_SINK_PAD(rig_.pipeline().element("fakesink")),
                      GST_PAD_PROBE_TYPE_BUFFER, note_first_byte, &first_byte_, nullptr);
  }

  Measurement run() override {
    ++edits_;
    const std::string source =
        "__device__ float4 pixel(const Frame&, int, int, const Params&) { return {" +
        std::to_string(edits_) + " / 255.0F, 0, 0, 1}; }";
    return time_frames(1, [&] {
      rig_.pipeline().set("cudakernel", "source", source);
      do {
        rig_.advance(1);
      } while (first_byte_ != edits_ && rig_.pipeline().warnings().empty());
    });
  }

 private:
  static GstPadProbeReturn note_first_byte(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer byte) {
    gst_buffer_extract(GST_PAD_PROBE_INFO_BUFFER(info), 0, byte, 1);
    return GST_PAD_PROBE_OK;
  }

  std::uint8_t first_byte_ = 0;
  std::uint8_t edits_ = 0;
  PipelineRig rig_;
};

std::string add_bus_limit(Plan& plan, const Spec& spec) {
  return plan.add(label(spec) + " bus limit", [spec] { return bus_limit(spec.info().size); });
}

std::string add_flip(Plan& plan, const Spec& spec, Feed feed) {
  return add_pipeline(plan, flip_name(feed), flip(spec, feed));
}

std::string add_peer_flip(Plan& plan, const Spec& spec) {
  return add_pipeline(plan, "cudaconvertscale", {spec, Feed::cuda, kPeerFlip});
}

void plan_system_memory(Plan& plan, const Spec& spec) {
  const bool rgba = spec.format == "RGBA";
  const std::string limit = add_bus_limit(plan, spec);
  const std::string pinned = add_flip(plan, spec, Feed::pinned);
  const std::string route = add_pipeline(
      plan, "upstream route",
      {spec, Feed::pinned, std::string("cudaupload ! ") + kPeerFlip + " ! cudadownload"});
  plan.compare("S1", pinned, limit, 0.75);
  plan.compare("S1", pinned, route, 8);
  plan.compare(
      "", pinned,
      add_pipeline(plan, "videoflip", {spec, Feed::pinned, "videoflip video-direction=vert"}));
  plan.compare("S2",
               add_pipeline(plan, "cudavflip, pinned, queue",
                            {spec, Feed::pinned, std::string(kFlip) + " ! queue", "", flipped}),
               limit, 0.9);
  plan.compare("S3", add_flip(plan, spec, Feed::fresh), route, 5);
  const std::string camera = add_flip(plan, spec, Feed::camera);
  plan.compare("L3", camera, pinned, 0.9);
  for (const std::string& ours : {pinned, camera}) {
    plan.compare("L3", cpu_time(ours), ours, 1 / (rgba ? 0.35 : 0.6));
  }
  plan.compare("", pinned, plan.add(label(spec) + " cudavflip, pinned, spinning", [spec] {
    return spinning(std::make_unique<PipelineRig>(flip(spec, Feed::pinned)));
  }));

  const std::string gray = add_pipeline(
      plan, "cudagray, pinned", {spec, Feed::pinned, "cudagray backend=cuda", "GRAY8", grayed});
  const std::string all_cores =
      "videoconvert n-threads=" + std::to_string(std::thread::hardware_concurrency());
  const std::size_t bytes_read = spec.row_bytes(0) * spec.rows(0);
  plan.compare("S4", gray,
               plan.add(label(spec) + " bare upload of what gray reads",
                        [bytes_read] { return bare_upload(bytes_read); }),
               rgba ? 0.8 : 0.6);
  plan.compare(
      "", gray,
      add_pipeline(plan, "videoconvert, all cores", {spec, Feed::pinned, all_cores, "GRAY8"}));
  plan.compare(
      "R2",
      add_pipeline(
          plan, "cudagray ! cudavflip ! cudainvert",
          {spec, Feed::pinned,
           "cudagray backend=cuda ! cudavflip backend=cuda ! cudainvert backend=cuda", "GRAY8",
           [](const Image& in) { return reference::invert(flipped(grayed(in))); }}),
      gray, 1 / 1.25);
  plan.compare("",
               add_pipeline(plan, "cudaflip 90r, pinned",
                            {spec, Feed::pinned, "cudaflip backend=cuda video-direction=90r", "",
                             [](const Image& in) { return reference::flip(in, "90r"); }}),
               limit);
  if (rgba) {
    plan.compare(
        "S5",
        add_pipeline(plan, "cudagradientsrc",
                     {spec, Feed::none, "cudagradientsrc backend=cuda", "",
                      [](const Image& in) { return reference::gradient(in.spec); }}),
        add_pipeline(plan, "videotestsrc", {spec, Feed::none, "videotestsrc pattern=gradient"}), 8);
  }
}

void plan_cuda_memory(Plan& plan, const Spec& spec) {
  const bool has_target = spec.height > 1080;
  const std::string ours = add_flip(plan, spec, Feed::cuda);
  plan.compare("R1", ours, add_peer_flip(plan, spec), has_target ? 1.3 : 0);
  plan.compare("R1", ours, add_device_limit(plan, spec), has_target ? 0.8 : 0);
  if (spec.format == "RGBA" && has_target) {
    const std::string chain = std::string("cudakernel source=\"") + kIdentity + '"';
    plan.compare("U1",
                 add_pipeline(plan, "cudakernel, CUDAMemory",
                              {spec, Feed::cuda, chain, "", [](const Image& in) { return in; }}),
                 add_peer_flip(plan, spec), 1.25);
  }
}

/// Where the CPU backend is the better choice.
void plan_against_cpu(Plan& plan, const Spec& spec) {
  const std::string cpu = add_pipeline(plan, "cudavflip, CPU",
                                       {spec, Feed::camera, "cudavflip backend=cpu", "", flipped});
  for (const Feed feed : {Feed::pinned, Feed::camera, Feed::fresh}) {
    plan.compare("", add_flip(plan, spec, feed), cpu);
  }
}

}  // namespace

void plan_transfers(Plan& plan) {
  for (const char* format : {"NV12", "RGBA"}) {
    const Spec uhd{format, 3840, 2160};
    const Spec full_hd{format, 1920, 1080};
    plan_system_memory(plan, uhd);
    plan_cuda_memory(plan, uhd);
    plan_against_cpu(plan, uhd);
    plan.compare("M2", add_flip(plan, {format, 7680, 4320}, Feed::pinned),
                 add_flip(plan, uhd, Feed::pinned), 1 / 4.4);

    plan_cuda_memory(plan, full_hd);
    plan_against_cpu(plan, full_hd);
    plan.compare(
        "M2",
        plan.add(label(full_hd) + " cudavflip, 16 pipelines",
                 [full_hd] {
                   return std::make_unique<CrowdRig>(PipelineSetup{full_hd, Feed::pinned, kFlip});
                 }),
        add_bus_limit(plan, full_hd), 0.8);
    plan_against_cpu(plan, {format, 640, 480});
  }
  plan.add("480p RGBA cudakernel, edit to first frame", [] {
    return std::make_unique<EditRig>(
        PipelineSetup{Spec{"RGBA", 640, 480}, Feed::pinned,
                      std::string("cudakernel source=\"") + kIdentity + '"'});
  });
}

}  // namespace bench
