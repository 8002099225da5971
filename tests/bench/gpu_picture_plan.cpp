// The camera's elements on the GPU: their kernels, and their chain.
#include <array>

#include "core/files/cube.hpp"
#include "core/ops/balance.hpp"
#include "core/ops/blur.hpp"
#include "core/ops/convert.hpp"
#include "core/ops/demosaic.hpp"
#include "core/ops/lens.hpp"
#include "core/ops/lookup.hpp"
#include "tests/bench/camera.hpp"
#include "tests/bench/kernel_rig.hpp"
#include "tests/bench/npp_peer.hpp"
#include "tests/bench/pipeline_rig.hpp"
#include "tests/support/properties.hpp"

namespace bench {
namespace {

namespace cf = cudafilters;
using test::Spec;

cf::Calibration wide_calibration() {
  const auto lens = wide_lens(uhd("RGBA"));
  return cf::Calibration::from_lists(intrinsics_text(lens), distortion_text(lens),
                                     cf::LensModel::brown);
}

void plan_picture_kernels(Plan& plan) {
  const auto add = [&](const std::string& name, const cf::Operation& operation, const char* id = "",
                       double share_of_copy = 0) {
    const std::string ours = add_kernel(plan, name, operation);
    plan.compare(id, ours, add_device_copy(plan, traffic_of(operation) / 2), share_of_copy);
    return ours;
  };
  const auto add_beside = [&](const char* id, const std::string& work,
                              const cf::Operation& operation, const NppCall& call, double target) {
    const std::string ours = add("4K RGBA kernel, " + work, operation);
    if (call) {
      plan.compare(id, ours, add_npp(plan, "4K RGBA NPP, " + work, operation, call), target);
    }
  };
  const Spec spec = uhd("RGBA");
  const cf::Picture rgba = picture_of(spec);
  const cf::Picture nv12 = picture_of(uhd("NV12"));
  const NppPicturePeers npp = npp_picture_peers(spec);

  constexpr cf::BalanceSettings kColours{.contrast = 1.2, .hue = 0.1, .saturation = 1.3};
  add("4K NV12 kernel, balance", cf::balance_operation(nv12, kColours), "P1", 0.7);
  add("4K NV12 kernel, gamma", cf::balance_operation(nv12, {.gamma = 2.2}));
  add("4K RGBA kernel, balance", cf::balance_operation(rgba, kColours));
  add_beside("P1", "demosaic", cf::demosaic_operation(picture_of(uhd("GRAY8")), {}, rgba, {}),
             npp.demosaic, 1);

  const cf::Calibration lens = wide_calibration();
  add_beside("P2", "lens", cf::undistortion(lens, rgba, 1).operation(0), npp.remap, 1);
  add("4K NV12 kernel, lens", cf::undistortion(lens, nv12, 1).operation(0));
  add("4K I420 kernel, lens", cf::undistortion(lens, picture_of(uhd("I420")), 1).operation(0));

  const auto tables = cf::LookupTables::of(cf::Cube::from_file(film_look_file()));
  add_beside("P2", "table", cf::lookup_operation(rgba, tables, cf::Interpolation::tetrahedral, 1),
             npp.table, 1);
  add("4K NV12 kernel, table",
      cf::lookup_operation(nv12, tables, cf::Interpolation::tetrahedral, 1));

  add_beside("P2", "blur", cf::blur_operation(rgba, {.sigma = 2}, {}, false), npp.gauss, 3);
  add("4K NV12 kernel, blur at sigma 12", cf::blur_operation(nv12, {.sigma = 12}, {}, false));
  add("4K NV12 kernel, blur at sigma 13", cf::blur_operation(nv12, {.sigma = 13}, {}, false));
  constexpr std::array<cf::Rect, 2> kFaces{{{700, 500, 200, 240}, {2500, 900, 160, 200}}};
  plan.compare(
      "",
      add("4K NV12 kernel, blur of two faces",
          cf::blur_operation(nv12, {.sigma = 16, .region = cf::BlurRegion::inside}, kFaces, false)),
      add("4K NV12 kernel, the same blur of all",
          cf::blur_operation(nv12, {.sigma = 16}, {}, false)));
}

/// Work that weighs by alpha, on opaque pixels and on noise, beside the same with a filler.
void plan_alpha_kernels(Plan& plan) {
  const auto add = [&](const std::string& work, const auto& operation_on) {
    const std::string plain =
        add_kernel(plan, "4K RGBx kernel, " + work, operation_on(picture_of(uhd("RGBx"))));
    const cf::Operation weighing = operation_on(picture_of(uhd("RGBA")));
    plan.compare("P5", add_kernel(plan, "4K opaque RGBA kernel, " + work, weighing, 0xff000000),
                 plain, 1 / 1.5);
    plan.compare("P5", add_kernel(plan, "4K RGBA kernel, " + work, weighing), plain, 1 / 1.5);
  };
  add("to 1080p, lanczos", [](const cf::Picture& in) {
    const cf::Picture out = picture_of({std::string(in.format->name), 1920, 1080});
    return cf::convert_operation(in, out, {{in.bounds(), {}, out.bounds()}, cf::Method::lanczos});
  });
  add("lens", [](const cf::Picture& in) {
    return cf::undistortion(wide_calibration(), in, 1).operation(0);
  });
  add("blur",
      [](const cf::Picture& in) { return cf::blur_operation(in, {.sigma = 2}, {}, false); });
}

PipelineSetup from_sensor(const std::string& filters) {
  return {.input = uhd("GRAY8"),
          .feed = Feed::camera,
          .chain = "cudademosaic backend=cuda name=demosaic ! " + filters +
                   " ! cudavideoconvert backend=cuda",
          .output_format = "NV12",
          .bayer = "rggb"};
}

std::string corrections() {
  return "cudalens backend=cuda" + lens_properties(uhd("GRAY8")) + " ! cudabalance backend=cuda" +
         kBalance + " ! cudalut backend=cuda location=" + film_look_file();
}

/// Gives one number of each element a new value on every frame.
class RestlessRig final : public Rig {
 public:
  Measurement run() override {
    constexpr int kFrames = 50;
    return time_frames(kFrames, [this] {
      for (int frame = 0; frame < kFrames; ++frame) {
        for (const auto& [element, property] : {std::pair{"demosaic", "red-gain"},
                                                {"cudalens", "zoom"},
                                                {"cudabalance", "gamma"},
                                                {"cudalut", "strength"},
                                                {"cudablur", "sigma"}}) {
          rig_.pipeline().set(element, property, test::text_of(1 - (0.01 * frame)));
        }
        rig_.advance(1);
      }
    });
  }

 private:
  PipelineRig rig_{from_sensor(corrections() + " ! cudablur backend=cuda")};
};

}  // namespace

void plan_gpu_picture(Plan& plan) {
  plan_picture_kernels(plan);
  plan_alpha_kernels(plan);
  plan.compare("P3",
               plan.add("4K Bayer camera, demosaic, lens, balance, table, to NV12",
                        [] { return std::make_unique<PipelineRig>(from_sensor(corrections())); }),
               add_pipeline(plan, flip_name(Feed::pinned), flip(uhd("NV12"), Feed::pinned)),
               1 / 2.5);
  plan.compare("P3",
               plan.add("4K Bayer camera, those and a blur, each changed on every frame",
                        [] { return std::make_unique<RestlessRig>(); }),
               kSixtyFps, 1);
}

}  // namespace bench
