// The camera's elements on one CPU thread, beside the stock ones and OpenCV.
#ifdef HAVE_OPENCV
#include <opencv2/imgproc.hpp>
#endif

#include <array>

#include "tests/bench/camera.hpp"
#include "tests/bench/pipeline_rig.hpp"

namespace bench {
namespace {

using test::Spec;

constexpr const char* kOneThread = " backend=cpu n-threads=1";

Spec full_hd(const std::string& format) {
  return {format, 1920, 1080};
}

#ifdef HAVE_OPENCV
/// With fixed-point maps, which are its fastest.
class RemapRig final : public Rig {
 public:
  explicit RemapRig(const Spec& spec) {
    cv::setNumThreads(1);
    const Maps maps = wide_lens_maps(spec);
    cv::convertMaps(cv::Mat(maps.x).reshape(1, spec.height),
                    cv::Mat(maps.y).reshape(1, spec.height), pixels_, shares_, CV_16SC2);
    for (cv::Mat& frame : ring_) {
      frame.create(spec.height, spec.width, CV_8UC(spec.components()));
      cv::randu(frame, 0, 256);
    }
  }

  Measurement run() override {
    return time_frames(static_cast<int>(ring_.size()), [this] {
      for (const cv::Mat& frame : ring_) {
        cv::remap(frame, out_, pixels_, shares_, cv::INTER_LINEAR);
      }
    });
  }

 private:
  cv::Mat pixels_;
  cv::Mat shares_;
  std::array<cv::Mat, 8> ring_;
  cv::Mat out_;
};
#endif

void plan_pair(Plan& plan, PipelineSetup setup, const std::string& ours, const std::string& stock,
               double target) {
  const auto add = [&](const std::string& line, const std::string& threads, const char* note) {
    setup.chain = line + threads;
    return add_pipeline(plan, line.substr(0, line.find(' ')) + note, setup);
  };
  const std::string first = add(ours, kOneThread, ", 1 CPU thread");
  plan.compare("P4", first, add(stock, "", ", 1 thread"), target);
}

/// Work that weighs by alpha, on opaque pixels and on noise, beside the same with a filler.
void plan_alpha(Plan& plan, const std::string& format, const std::string& line) {
  const std::string name = line.substr(0, line.find(' ')) + ", 1 CPU thread";
  PipelineSetup setup{full_hd("RGBx"), Feed::camera, line + kOneThread};
  const std::string plain = add_pipeline(plan, name, setup);
  setup.input = full_hd(format);
  plan.compare("P5", add_pipeline(plan, name, setup), plain, 1 / 1.5);
  setup.opaque = true;
  plan.compare("P5", add_pipeline(plan, "opaque, " + name, setup), plain, 1 / 1.5);
}

}  // namespace

void plan_cpu_picture(Plan& plan) {
  for (const char* format : {"NV12", "RGBA"}) {
    plan_pair(plan, {full_hd(format), Feed::camera}, std::string("cudabalance") + kBalance,
              std::string("videobalance") + kBalance, 1);
  }
  plan_pair(
      plan,
      {.input = full_hd("GRAY8"), .feed = Feed::camera, .output_format = "RGBx", .bayer = "bggr"},
      "cudademosaic method=bilinear", "bayer2rgb", 1);
  plan_pair(plan, {full_hd("AYUV"), Feed::camera}, "cudablur", "gaussianblur", 10);
  plan_alpha(plan, "AYUV", "cudablur");
  plan_alpha(plan, "RGBA", "cudalens" + lens_properties(full_hd("RGBA")));
  for (const char* format : {"RGBA", "RGB", "GRAY8"}) {
    const Spec spec = full_hd(format);
    [[maybe_unused]] const std::string ours =
        add_pipeline(plan, "cudalens, 1 CPU thread",
                     {spec, Feed::camera, "cudalens" + lens_properties(spec) + kOneThread});
#ifdef HAVE_OPENCV
    plan.compare("P4", ours,
                 plan.add(label(spec) + " OpenCV's remap, 1 thread",
                          [spec] { return std::make_unique<RemapRig>(spec); }),
                 1);
#endif
  }
}

}  // namespace bench
