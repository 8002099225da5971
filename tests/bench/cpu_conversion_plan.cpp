// cudavideoconvert on one CPU thread, beside videoconvertscale and the libraries that do the same.
#include "tests/bench/conversion_peers.hpp"
#include "tests/bench/ffmpeg_peer.hpp"
#include "tests/bench/pipeline_rig.hpp"

namespace bench {
namespace {

using test::Spec;

PipelineSetup on_one_thread(const Spec& in, const Spec& out) {
  return conversion(in, out, Feed::camera, "backend=cpu n-threads=1");
}

std::string add_ours(Plan& plan, const Spec& in, const Spec& out) {
  const std::string ours =
      add_pipeline(plan, "cudavideoconvert, 1 CPU thread, " + to(in, out), on_one_thread(in, out));
  plan.compare("C2", ours, add_swscale(plan, in, out), 1);
  plan.compare("C2", ours, add_host_copy(plan, in, out));
  return ours;
}

void plan_packed(Plan& plan, const std::string& format, const Spec& out) {
  const Spec in{format, 1920, 1080};
  const std::string ours = add_ours(plan, in, out);
  plan.compare("C2", ours, add_libyuv(plan, in, out), 0.7);
  PipelineSetup stock = on_one_thread(in, out);
  stock.chain = "videoconvertscale method=catrom";
  stock.expected = nullptr;
  plan.compare("V5", ours, add_pipeline(plan, "videoconvertscale, 1 thread, " + to(in, out), stock),
               2);
}

void plan_planar(Plan& plan, const std::string& format, const Spec& out) {
  const Spec in{format, 1920, 1080};
  plan.compare("C2", add_ours(plan, in, out), add_zimg(plan, in, out), 1);
}

/// `curve` is the transfer as FFmpeg names it.
void plan_tone_mapping_on_cpu(Plan& plan, const std::string& transfer, const std::string& curve) {
  const Spec in{"P010_10LE", 1920, 1080};
  const std::string name = ", " + transfer + " to SDR";
  const PipelineSetup ours =
      tone_mapping(transfer, in, {"NV12", 1920, 1080}, Feed::camera, "backend=cpu n-threads=1");
  // zscale takes planes only, so it is spared the unpacking.
  const FfmpegPeer peer{
      .format = "yuv420p10le",
      .width = in.width,
      .height = in.height,
      .filters =
          "zscale=t=linear:npl=203:p=bt709,format=gbrpf32le,tonemap=mobius:desat=0,"
          "zscale=t=bt709:m=bt709:r=tv,format=yuv420p",
      .labels = "setparams=range=tv:colorspace=bt2020nc:color_primaries=bt2020:color_trc=" + curve};
  plan.compare("H2", add_pipeline(plan, "cudavideoconvert, 1 CPU thread" + name, ours),
               add_ffmpeg(plan, label(in) + " zscale and tonemap" + name, peer), 2);
}

}  // namespace

void plan_cpu_conversion(Plan& plan) {
  plan_packed(plan, "YUY2", {"NV12", 1920, 1080});
  plan_packed(plan, "NV12", {"RGB", 1920, 1080});
  plan_packed(plan, "RGBA", {"NV12", 1920, 1080});
  plan_packed(plan, "NV12", {"RGB", 640, 360});
  plan_planar(plan, "Y42B", {"I420", 1920, 1080});
  plan_planar(plan, "I420", {"GBR", 1920, 1080});
  plan_planar(plan, "GBR", {"I420", 1920, 1080});
  plan_planar(plan, "I420", {"GBR", 640, 360});
  plan_planar(plan, "I420", {"I420", 1280, 720});
  plan_tone_mapping_on_cpu(plan, "hlg", "arib-std-b67");
  plan_tone_mapping_on_cpu(plan, "pq", "smpte2084");
}

}  // namespace bench
