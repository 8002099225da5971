// cudavideoconvert on the GPU: its kernels, and whole pipelines.
#include <algorithm>
#include <iomanip>
#include <iostream>
#include <map>
#include <thread>

#include "core/ops/convert.hpp"
#include "tests/bench/ffmpeg_peer.hpp"
#include "tests/bench/kernel_rig.hpp"
#include "tests/bench/npp_peer.hpp"
#include "tests/bench/pipeline_rig.hpp"

namespace bench {
namespace {

namespace cf = cudafilters;
using test::Spec;

cf::Operation converting(const Spec& in, const Spec& out, cf::Method method = cf::Method::bicubic,
                         cf::Orientation turn = {}) {
  const cf::Picture from = picture_of(in);
  const cf::Picture onto = picture_of(out);
  return cf::convert_operation(from, onto, {{from.bounds(), turn, onto.bounds()}, method});
}

void plan_kernel(Plan& plan, const Spec& in, const Spec& out) {
  const cf::Operation operation = converting(in, out);
  const std::string ours = add_kernel(plan, label(in) + " kernel, " + to(in, out), operation);
  plan.compare("V1", ours, add_device_copy(plan, traffic_of(operation) / 2), 0.7);
  if (const NppCall call = npp_peer(in, out)) {
    plan.compare("V1", ours, add_npp(plan, label(in) + " NPP, " + to(in, out), operation, call), 1);
  }
}

void plan_resampling_kernels(Plan& plan) {
  const Spec half{"RGBA", 1920, 1080};
  const cf::Operation lanczos = converting(uhd("RGBA"), half, cf::Method::lanczos);
  if (const NppCall call = npp_peer(uhd("RGBA"), half)) {
    plan.compare("V3", add_kernel(plan, "4K RGBA kernel, to 1080p, lanczos", lanczos),
                 add_npp(plan, "4K RGBA NPP, to 1080p, lanczos", lanczos, call), 1.5);
  }
  const auto show = [&](const std::string& name, const cf::Operation& operation) {
    plan.compare("", add_kernel(plan, name, operation),
                 add_device_copy(plan, traffic_of(operation) / 2));
  };
  for (const Spec& out : {Spec{"NV12", 1920, 1080}, Spec{"RGBP", 640, 360}, Spec{"RGBP", 1, 1}}) {
    show("4K NV12 kernel, " + to(uhd("NV12"), out), converting(uhd("NV12"), out));
  }
  show("1080p NV12 kernel, to NV12 3840x2160", converting({"NV12", 1920, 1080}, uhd("NV12")));
  show("4K YUY2 kernel, by 180, to NV12",
       converting(uhd("YUY2"), uhd("NV12"), cf::Method::bicubic, {true, true, false}));
}

/// Spreading chroma weighs it by alpha.
void plan_alpha_plane(Plan& plan) {
  const std::string plain =
      add_kernel(plan, "4K I420 kernel, to RGBA", converting(uhd("I420"), uhd("RGBA")));
  const cf::Operation weighing = converting(uhd("A420"), uhd("RGBA"));
  plan.compare("P5", add_kernel(plan, "4K opaque A420 kernel, to RGBA", weighing, ~0U), plain,
               1 / 1.5);
  plan.compare("P5", add_kernel(plan, "4K A420 kernel, to RGBA", weighing), plain, 1 / 1.5);
}

void plan_cuda_memory(Plan& plan, const std::string& id, const Spec& out, double target) {
  PipelineSetup setup = conversion(uhd("NV12"), out, Feed::cuda, "backend=cuda");
  const std::string name = ", CUDAMemory, " + to(setup.input, out);
  const std::string ours = add_pipeline(plan, "cudavideoconvert" + name, setup);
  setup.chain = "cudaconvertscale";
  setup.expected = nullptr;
  plan.compare(id, ours, add_pipeline(plan, "cudaconvertscale" + name, setup), target);
}

/// `format` is the input's, as FFmpeg spells it. Returns the name of ours.
std::string plan_shrink(Plan& plan, const Spec& in, const char* format) {
  const Spec half{"NV12", 1920, 1080};
  const std::string ours = add_pipeline(plan, "cudavideoconvert, CUDAMemory, " + to(in, half),
                                        conversion(in, half, Feed::cuda, "backend=cuda"));
  const FfmpegPeer peer{.format = format,
                        .width = in.width,
                        .height = in.height,
                        .filters = "scale_cuda=1920:1080:interp_algo=bicubic:format=nv12",
                        .on_gpu = true,
                        .output_format = "nv12"};
  plan.compare("V6", ours,
               add_ffmpeg(plan, label(in) + " FFmpeg's scale_cuda, " + to(in, half), peer));
  return ours;
}

void plan_tone_mapping(Plan& plan, const std::string& transfer) {
  const Spec in = uhd("P010_10LE");
  const Spec half{"NV12", 1920, 1080};
  const std::string name = "cudavideoconvert, CUDAMemory, ";
  const std::string flipped =
      add_pipeline(plan, flip_name(Feed::cuda), flip(uhd("NV12"), Feed::cuda));
  PipelineSetup setup = tone_mapping(transfer, in, uhd("NV12"), Feed::cuda, "backend=cuda");
  plan.compare("H1", add_pipeline(plan, name + transfer + " to SDR", setup), flipped, 1 / 4.0);
  plan.compare(
      "H1",
      add_pipeline(plan, name + transfer + " to SDR 1080p",
                   tone_mapping(transfer, in, half, Feed::cuda, "backend=cuda")),
      add_pipeline(plan, name + to(in, half), conversion(in, half, Feed::cuda, "backend=cuda")),
      1 / 1.5);
  setup.like_a_photo = false;
  setup.expected = nullptr;
  plan.compare("", add_pipeline(plan, name + transfer + " to SDR, noise", setup), flipped);
}

void plan_system_memory(Plan& plan, const Spec& in, const Spec& out, double against_cpu) {
  PipelineSetup setup = conversion(in, out, Feed::pinned, "backend=cuda");
  const std::string ours = add_pipeline(plan, "cudavideoconvert, pinned, " + to(in, out), setup);
  plan.compare("V4", ours,
               plan.add(label(in) + " bare upload", [in] { return bare_upload(in.info().size); }),
               0.7);
  setup.chain = "videoconvertscale method=catrom n-threads=" +
                std::to_string(std::thread::hardware_concurrency());
  setup.expected = nullptr;
  plan.compare("V4", ours,
               add_pipeline(plan, "videoconvertscale, all cores, " + to(in, out), setup),
               against_cpu);
}

}  // namespace

void plan_gpu_conversion(Plan& plan) {
  plan_kernel(plan, uhd("NV12"), uhd("RGBA"));
  plan_kernel(plan, uhd("NV12"), uhd("RGBP"));
  for (const char* format : {"RGBA", "YUY2", "P010_10LE"}) {
    plan_kernel(plan, uhd(format), uhd("NV12"));
  }
  plan_resampling_kernels(plan);
  plan_alpha_plane(plan);
  plan_cuda_memory(plan, "V2", uhd("RGBA"), 1.7);
  plan_cuda_memory(plan, "V3", {"NV12", 1920, 1080}, 0.8);
  plan_cuda_memory(plan, "V6", {"NV12", 1920, 1080}, 0.9);
  plan_shrink(plan, uhd("NV12"), "nv12");
  plan.compare("V6", plan_shrink(plan, uhd("P010_10LE"), "p010le"),
               add_pipeline(plan, flip_name(Feed::cuda), flip(uhd("NV12"), Feed::cuda)), 1 / 2.0);
  plan_cuda_memory(plan, "", {"RGBP", 640, 360}, 0);
  plan_tone_mapping(plan, "hlg");
  plan_tone_mapping(plan, "pq");
  plan_system_memory(plan, uhd("YUY2"), uhd("NV12"), 0);
  plan_system_memory(plan, uhd("NV12"), {"RGB", 640, 360}, 15);
}

void report_format_pairs() {
  constexpr int kLaunches = 16;
  constexpr double kLeastShare = 0.2;
  KernelBench bench;
  std::map<std::size_t, double> copy_times;
  std::multimap<double, std::string> shares;
  for (const cf::Format& in : cf::all_formats()) {
    for (const cf::Format& out : cf::all_formats()) {
      const cf::Operation operation =
          converting(uhd(std::string(in.name)), uhd(std::string(out.name)));
      const std::size_t bytes = traffic_of(operation) / 2;
      if (!copy_times.contains(bytes)) {
        copy_times[bytes] =
            bench.time(cf::one_row(bytes), cf::one_row(bytes), copying(bytes), 4 * kLaunches)
                .microseconds;
      }
      const Measurement ours =
          bench.time(operation.input, operation.output, bench.launching(operation), kLaunches);
      shares.emplace(copy_times[bytes] / ours.microseconds,
                     std::string(in.name) + " to " + std::string(out.name));
    }
  }
  const auto median = std::next(shares.begin(), std::ssize(shares) / 2);
  std::cout << std::setprecision(2) << "\n4K kernels of all " << shares.size()
            << " format pairs, as a share of the copy's bandwidth: median " << median->first
            << ", none under " << kLeastShare << ": "
            << (shares.begin()->first >= kLeastShare ? "met" : "MISSED") << ". The slowest:\n";
  std::for_each_n(shares.begin(), 12, [](const auto& pair) {
    std::cout << "  " << pair.second << ": " << pair.first << '\n';
  });
}

}  // namespace bench
