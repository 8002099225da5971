#include "tests/bench/pipeline_rig.hpp"
#include "tests/support/reference.hpp"

namespace bench {

void plan_cpu(Plan& plan) {
  for (const std::string format : {"NV12", "RGBA", "RGB", "YUY2", "I422_10LE"}) {
    const test::Spec spec{format, 1920, 1080};
    const bool has_c1 = format == "NV12" || format == "RGBA";
    for (const std::string way : std::span(test::reference::kDirections).subspan(1)) {
      const std::string setting = " video-direction=" + way;
      const std::string ours =
          add_pipeline(plan, "cudaflip " + way + ", 1 CPU thread",
                       {spec, Feed::camera, "cudaflip backend=cpu n-threads=1" + setting, "",
                        [way](const test::Image& in) { return test::reference::flip(in, way); }});
      const std::string peer =
          add_pipeline(plan, "videoflip " + way, {spec, Feed::camera, "videoflip" + setting});
      if (way == "vert" && has_c1) {
        plan.compare("C1", ours, peer, format == "RGBA" ? 3 : 0.95);
      }
      plan.compare("C2", ours, peer, 1);
    }
    if (has_c1) {
      plan.compare("C1",
                   add_pipeline(plan, "cudagray, 1 CPU thread",
                                {spec, Feed::camera, "cudagray backend=cpu n-threads=1", "GRAY8",
                                 [](const test::Image& in) {
                                   return test::reference::gray(
                                       in, test::reference::gray_output(in.spec, "GRAY8"));
                                 }}),
                   add_pipeline(plan, "videoconvert, 1 thread",
                                {spec, Feed::camera, "videoconvert", "GRAY8"}),
                   5);
    }
  }
}

}  // namespace bench
