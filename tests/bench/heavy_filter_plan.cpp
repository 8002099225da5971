// The filters with the most arithmetic, as whole elements, beside a flip of the same frames.
#include "tests/bench/camera.hpp"
#include "tests/bench/pipeline_rig.hpp"

namespace bench {
namespace {

using test::Spec;

struct Place {
  const char* name;
  int width;
  int height;
  Feed feed;
  const char* properties;
  bool has_targets;
};

void plan_heavy_filters(Plan& plan, const Place& place) {
  const auto add = [&](const Spec& spec, const std::string& name, const std::string& line,
                       bool like_a_photo) {
    PipelineSetup setup{spec, place.feed, line + place.properties};
    setup.opaque = spec.components() == 4;
    setup.like_a_photo = like_a_photo;
    return add_pipeline(plan, name + ", " + place.name, setup);
  };
  const auto compare = [&](const char* id, const Spec& spec, const std::string& ours,
                           double most_flips) {
    const std::string flipped = add(spec, "cudavflip", "cudavflip", false);
    const bool has_target = place.has_targets && most_flips > 0;
    plan.compare(has_target ? id : "", ours, flipped, has_target ? 1 / most_flips : 0);
  };
  for (const char* format : {"NV12", "P010_10LE", "RGBA"}) {
    const Spec spec{format, place.width, place.height};
    for (const auto& [setting, most_flips] :
         {std::pair{"sigma=16", 6}, {"sigma=64", 6}, {"sigma=256", 6}, {"mode=pixelate", 2}}) {
      const std::string line = std::string("cudablur ") + setting;
      compare("K4", spec, add(spec, line, line, false), most_flips);
    }
  }
  const Spec nv12{"NV12", place.width, place.height};
  const std::string table = "cudalut location=" + film_look_file();
  compare("K5", nv12, add(nv12, "cudalens", "cudalens" + lens_properties(nv12), false), 3);
  compare("K5", nv12, add(nv12, "cudalut on a photo", table, true), 3);
  compare("", nv12, add(nv12, "cudalut at half strength", table + " strength=0.5", true), 0);
  compare("", nv12, add(nv12, "cudalut on noise", table, false), 0);
  compare("K5", nv12, add(nv12, "cudabalance with gamma", "cudabalance gamma=2.2", true), 1.6);
}

}  // namespace

void plan_cpu_heavy_filters(Plan& plan) {
  plan_heavy_filters(plan,
                     {"1 CPU thread", 1920, 1080, Feed::camera, " backend=cpu n-threads=1", false});
}

void plan_gpu_heavy_filters(Plan& plan) {
  plan_heavy_filters(plan, {"CUDAMemory", 3840, 2160, Feed::cuda, " backend=cuda", true});
}

}  // namespace bench
