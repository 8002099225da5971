// What is counted rather than timed: memory, threads and copies.
#include <filesystem>
#include <future>
#include <iostream>
#include <list>
#include <thread>

#include "tests/bench/pipeline_rig.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/probe.hpp"

namespace bench {
namespace {

namespace calls = test::gpu_calls;

const char* verdict(bool met) {
  return met ? "met\n" : "MISSED\n";
}

void report_memory(Feed feed) {
  constexpr int kMostFrames = 12;
  calls::reset();
  PipelineRig rig({test::Spec{"RGBA", 3840, 2160}, feed, "cudavflip backend=cuda ! queue"});
  const auto allocations = [] {
    return calls::count("cudaMallocPitch") + calls::count("cudaHostRegister");
  };
  rig.advance(100);
  const int warm = allocations();
  rig.advance(1000);
  std::cout << "M1, 4K RGBA " << flip_name(feed) << ", queue: " << calls::live_surfaces()
            << " frames on the device, " << calls::live_pinnings()
            << " pinned (8 are the source's), " << allocations() - warm
            << " allocations in 1000 frames after warm-up: "
            << verdict(calls::live_surfaces() <= kMostFrames &&
                       calls::live_pinnings() <= kMostFrames && allocations() == warm);
}

void report_threads() {
  constexpr int kPipelines = 64;
  const auto threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const auto before = threads();
  std::list<PipelineRig> rigs;
  for (int pipeline = 0; pipeline < kPipelines; ++pipeline) {
    // Fresh frames, since staging is what takes threads.
    rigs.emplace_back(
        PipelineSetup{test::Spec{"NV12", 1920, 1080}, Feed::fresh, "cudavflip backend=cuda"});
  }
  std::list<std::future<void>> running;
  for (PipelineRig& rig : rigs) {
    running.push_back(std::async(std::launch::async, [&rig] { rig.advance(50); }));
  }
  std::ranges::for_each(running, &std::future<void>::get);
  const auto ours = threads() - before;
  const int cores = static_cast<int>(std::thread::hardware_concurrency());
  std::cout << "L4, " << kPipelines << " 1080p pipelines: " << ours << " more threads on " << cores
            << " cores: " << verdict(ours <= cores + 4);
}

void report_decoder() {
  test::Pipeline pipeline(
      "videotestsrc pattern=ball num-buffers=200 ! video/x-raw,format=I420,width=1280,height=720 ! "
      "vp9enc deadline=1 cpu-used=8 ! vp9dec ! cudavflip backend=cuda ! fakesink");
  test::Stats at_last_copy;
  test::on_each_buffer(GST_BASE_SINK_PAD(pipeline.element("fakesink")), [&](test::Buffer&) {
    if (const test::Stats now = pipeline.total_stats(); now.staged > at_last_copy.staged) {
      at_last_copy = now;
    }
  });
  const bool ran = pipeline.run();
  std::cout << pipeline.error_text() << "L4, VP9: nothing staged after frame "
            << at_last_copy.frames << " of 200: " << verdict(ran && at_last_copy.frames <= 30);
}

}  // namespace

void report_footprint() {
  std::cout << '\n';
  report_threads();
  report_decoder();
  calls::install();
  report_memory(Feed::pinned);
  report_memory(Feed::camera);
}

}  // namespace bench
