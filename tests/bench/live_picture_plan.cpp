// Overlays, warps and automatic settings, as whole elements on NV12.
#include "tests/bench/camera.hpp"
#include "tests/bench/ffmpeg_peer.hpp"
#include "tests/bench/pipeline_rig.hpp"
#include "tests/support/overlays.hpp"
#include "tests/support/scratch_directory.hpp"

namespace bench {
namespace {

using test::Spec;

/// A tenth of the frame's width.
Spec logo_for(const Spec& frame, const char* format) {
  return {format, frame.width / 10, frame.height / 10};
}

test::Image noise(const Spec& spec, int seed) {
  test::Random random(seed);
  return test::Image::noise(spec, random);
}

test::Composition clock_at(const Spec& spec, int moment) {
  const int unit = spec.width / 96;
  const Spec clock{"BGRA", 16 * unit, 2 * unit};
  return test::composition_of(noise(clock, moment), {unit, unit, clock.width, clock.height});
}

/// With a new `moment`, all of them move and have another confidence.
void add_boxes(GstBuffer* frame, const Spec& spec, int moment) {
  const int unit = spec.width / 96;
  for (int box = 0; box < 20; ++box) {
    test::add_labelled_region(frame, box % 2 == 0 ? "person" : "car",
                              {(unit * (2 + (box % 10 * 9))) + moment,
                               unit * (12 + (box / 10 * 20)), 6 * unit, 12 * unit},
                              0.5 + (0.01 * (box + moment)));
  }
}

std::string drawing_logo(const Spec& spec) {
  static const test::ScratchDirectory files;
  return "cudaoverlay x=-9 y=8 location=\"" +
         files.write(label(spec) + ".png", test::png_of(noise(logo_for(spec, "RGBA"), 1))) + '"';
}

/// `place.chain` has the properties that choose the backend.
void plan_live_picture(Plan& plan, const PipelineSetup& place, const std::string& where) {
  const auto add_with_scene = [&](const std::string& name, const std::string& line, bool moves) {
    PipelineSetup setup = place;
    setup.chain = line + place.chain;
    setup.decorate = [spec = place.input, moves, clock = clock_at(place.input, 0)](GstBuffer* frame,
                                                                                   int index) {
      test::attach(frame, moves ? clock_at(spec, index) : clock);
      add_boxes(frame, spec, moves ? index : 0);
    };
    return add_pipeline(plan, name + where, setup);
  };
  const auto add = [&](const std::string& name, const std::string& line, bool is_mosaic = false) {
    PipelineSetup setup = place;
    setup.chain = line + place.chain;
    setup.like_a_photo = true;
    if (is_mosaic) {
      setup.input.format = "GRAY8";
      setup.feed = Feed::camera;  // GStreamer has no mosaics in CUDAMemory.
      setup.bayer = "rggb";
      setup.output_format = "RGBx";
    }
    return add_pipeline(plan, name + (is_mosaic && place.feed == Feed::cuda ? ", camera" : where),
                        setup);
  };
  const auto compare = [&](const char* id, const std::string& ours, const std::string& other,
                           double most_times) {
    const bool has_target = place.feed == Feed::cuda;
    plan.compare(has_target ? id : "", ours, other, has_target ? 1 / most_times : 0);
  };
  const std::string flip = add("cudavflip", "cudavflip");
  const std::string logo = drawing_logo(place.input);
  const std::string still =
      add_with_scene("cudaoverlay, a logo, a clock and 20 labelled boxes", logo, false);
  compare("O1", still, flip, 2);
  plan.compare("", still, add_with_scene("cudavflip with those 20 boxes", "cudavflip", false));
  plan.compare("",
               add_with_scene("cudaoverlay, the same with a new clock and new boxes on each frame",
                              logo, true),
               flip);
  const std::string lens = add("cudalens", "cudalens" + lens_properties(place.input));
  compare("O2", add("cudawarp by an angle", "cudawarp angle=3 crop-to-fill=true"), lens, 1.05);
  compare("O2", add("cudawarp by corners", "cudawarp corners=\"90,40;1800,99;1900,1050;20,990\""),
          lens, 1.05);
  compare("O2", add("cudabalance with auto-levels", "cudabalance auto-levels=true"),
          add("cudabalance with a fixed window", "cudabalance black-point=0.1 white-point=0.9"),
          1.5);
  compare("O2",
          add("cudademosaic with auto-white-balance", "cudademosaic auto-white-balance=true", true),
          add("cudademosaic with fixed gains", "cudademosaic red-gain=1.8 blue-gain=1.4", true),
          1.5);
}

}  // namespace

void plan_cpu_live_picture(Plan& plan) {
  const Spec spec{"NV12", 1920, 1080};
  plan_live_picture(plan, {spec, Feed::camera, " backend=cpu n-threads=1"}, ", 1 CPU thread");
}

void plan_gpu_live_picture(Plan& plan) {
  const Spec spec{"NV12", 3840, 2160};
  plan_live_picture(plan, {spec, Feed::cuda, " backend=cuda"}, ", CUDAMemory");

  // The peers can draw only the logo.
  const std::string ours = add_pipeline(plan, "cudaoverlay, a logo, CUDAMemory",
                                        {spec, Feed::cuda, drawing_logo(spec) + " backend=cuda"});
  const Spec logo = logo_for(spec, "NV12");  // A mixer that gives NV12 takes no alpha.
  const std::string size = std::to_string(logo.width) + 'x' + std::to_string(logo.height);
  PipelineSetup mixing{spec, Feed::cuda,
                       "mixer.sink_0 videotestsrc num-buffers=1 pattern=snow ! " + logo.caps() +
                           " ! cudaupload ! mixer.sink_1 cudacompositor name=mixer "
                           "sink_1::repeat-after-eos=true"};
  mixing.has_times = true;
  plan.compare("O1", ours, add_pipeline(plan, "cudacompositor, a logo, CUDAMemory", mixing), 1);
  const std::string theirs = add_ffmpeg(
      plan, "4K FFmpeg overlay_cuda, a logo",
      {.format = "yuv420p",
       .width = spec.width,
       .height = spec.height,
       .filters = "null[frames];color=red@0.5:s=" + size +
                  ",format=yuva420p,trim=end_frame=1,hwupload[logo];[frames][logo]overlay_cuda",
       .on_gpu = true});
  plan.compare("O1", ours, theirs, 1);
}

}  // namespace bench
