// cudavideoconvert on one CPU thread, beside videoconvertscale and libyuv.
#ifdef HAVE_LIBYUV
#include <libyuv.h>
#endif

#include <array>

#include "tests/bench/ffmpeg_peer.hpp"
#include "tests/bench/pipeline_rig.hpp"

namespace bench {
namespace {

using test::Spec;

#ifdef HAVE_LIBYUV
/// libyuv's nearest calls. It takes the nearest chroma sample, and shrinks with a box filter.
class LibyuvRig final : public Rig {
 public:
  LibyuvRig(Spec in, Spec out)
      : in_(std::move(in)), out_(std::move(out)), scaled_(in_.info().size) {
    test::Random random(1);
    for (auto& [from, to] : ring_) {
      from.resize(in_.info().size);
      to.resize(out_.info().size);
      std::ranges::generate(from, [&] { return static_cast<std::uint8_t>(random()); });
    }
  }

  Measurement run() override {
    constexpr int kFrames = 64;
    return time_frames(kFrames, [this] {
      for (std::size_t frame = 0; frame < kFrames; ++frame) {
        auto& [from, to] = ring_[frame % ring_.size()];
        convert(from.data(), to.data());
      }
    });
  }

 private:
  void convert(const std::uint8_t* from, std::uint8_t* to) {
    const int width = out_.width;
    const int height = out_.height;
    const int luma = width * height;
    if (in_.format == "YUY2") {
      libyuv::YUY2ToNV12(from, 2 * width, to, width, to + luma, width, width, height);
    } else if (in_.format == "RGBA") {
      libyuv::ABGRToNV12(from, 4 * width, to, width, to + luma, width, width, height);
    } else {
      if (in_.width != width) {
        libyuv::NV12Scale(from, in_.width, from + (in_.width * in_.height), in_.width, in_.width,
                          in_.height, scaled_.data(), width, scaled_.data() + luma, width, width,
                          height, libyuv::kFilterBox);
        from = scaled_.data();
      }
      libyuv::NV12ToRAW(from, width, from + luma, width, to, 3 * width, width, height);
    }
  }

  Spec in_;
  Spec out_;
  test::Bytes scaled_;
  std::array<std::pair<test::Bytes, test::Bytes>, 8> ring_;
};
#endif

void plan_pair(Plan& plan, const std::string& format, const Spec& out) {
  const Spec in{format, 1920, 1080};
  const std::string to = ", to " + out.format + (out.width == in.width ? "" : " 640x360");
  PipelineSetup setup = conversion(in, out, Feed::camera, "backend=cpu n-threads=1");
  const std::string ours = add_pipeline(plan, "cudavideoconvert, 1 CPU thread" + to, setup);
  setup.chain = "videoconvertscale method=catrom";
  setup.expected = nullptr;
  plan.compare("V5", ours, add_pipeline(plan, "videoconvertscale, 1 thread" + to, setup), 2);
#ifdef HAVE_LIBYUV
  plan.compare("V5", ours, plan.add(label(in) + " libyuv" + to, [in, out] {
    return std::make_unique<LibyuvRig>(in, out);
  }));
#endif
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
  plan_pair(plan, "YUY2", {"NV12", 1920, 1080});
  plan_pair(plan, "NV12", {"RGB", 1920, 1080});
  plan_pair(plan, "RGBA", {"NV12", 1920, 1080});
  plan_pair(plan, "NV12", {"RGB", 640, 360});
  plan_tone_mapping_on_cpu(plan, "hlg", "arib-std-b67");
  plan_tone_mapping_on_cpu(plan, "pq", "smpte2084");
}

}  // namespace bench
