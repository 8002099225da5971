// Long runs, and changes at awkward moments. CUDAFILTERS_LONG_TESTS makes the runs full length.
#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

#include "tests/support/backends.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/ring.hpp"

namespace test::endurance_test {
namespace {

struct Usage {
  std::int64_t host_kib = 0;
  std::int64_t heap_kib = 0;
  std::int64_t gpu_kib = 0;
  int pinned_frames = 0;
  int surfaces = 0;
  std::ptrdiff_t threads = 0;
  std::ptrdiff_t files = 0;
};

std::ptrdiff_t entries_in(const char* directory) {
  return std::distance(std::filesystem::directory_iterator(directory), {});
}

std::ostream& operator<<(std::ostream& out, const Usage& usage) {
  return out << usage.host_kib << " KiB host, " << usage.heap_kib << " KiB heap, " << usage.gpu_kib
             << " KiB GPU, " << usage.pinned_frames << " pinned frames, " << usage.surfaces
             << " surfaces, " << usage.threads << " threads, " << usage.files << " files";
}

class Endurance : public BackendTest {
 protected:
  static constexpr const char* kChain =
      "cudagradientsrc horizontal-speed=1 ! video/x-raw,format=RGBA,width=64,height=48 ! ";

  static Usage usage() {
    Usage now{.pinned_frames = gpu_calls::live_pinnings(),
              .surfaces = gpu_calls::live_surfaces(),
              .threads = entries_in("/proc/self/task"),
              .files = entries_in("/proc/self/fd")};
    std::int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    now.host_kib = pages * sysconf(_SC_PAGESIZE) / 1024;
    now.heap_kib = static_cast<std::int64_t>(mallinfo2().uordblks / 1024);
#ifdef HAVE_CUDA
    // The whole card's, so only of use in a run that has the card to itself.
    std::size_t free = 0;
    std::size_t total = 0;
    if (on_real_gpu() && long_tests()) {
      EXPECT_TRUE(cudaSetDevice(0) == cudaSuccess && cudaMemGetInfo(&free, &total) == cudaSuccess);
      now.gpu_kib = static_cast<std::int64_t>((total - free) / 1024);
    }
#endif
    return now;
  }

  static void expect_flat(const Usage& before, const Usage& after) {
    std::cout << "before: " << before << "\nafter:  " << after << '\n';
#if !defined(ADDRESS_SANITIZER) && !defined(THREAD_SANITIZER)  // These keep freed memory.
    if (!on_real_gpu() ||
        long_tests()) {  // So does compute-sanitizer, which the short runs are for.
      EXPECT_LE(after.host_kib, before.host_kib + 4096);
    }
    if (!on_real_gpu()) {  // The driver has caches of its own on the heap.
      EXPECT_LE(after.heap_kib, before.heap_kib + 64);
    }
#endif
    EXPECT_LE(after.gpu_kib, before.gpu_kib);
    EXPECT_LE(after.pinned_frames, before.pinned_frames);
    EXPECT_LE(after.surfaces, before.surfaces);
    EXPECT_LE(after.threads, before.threads + 2);  // GLib keeps up to two idle ones.
    EXPECT_LE(after.files, before.files);
  }

  static Image source_of(const Sample& sample) {
    return reference::gradient(
        {"RGBA", 64, 48},
        {.scroll = static_cast<std::int64_t>(gst_sample_get_buffer(sample.get())->offset)});
  }

  Random random_{29};
};
FOR_EACH_BACKEND(Endurance);

TEST_P(Endurance, RestartsLeaveNothingBehind) {
  const std::string line =
      with_backend(std::string(kChain) +
                   "cudavideoconvert video-direction=horiz ! cudaflip video-direction=180 ! "
                   "queue max-size-buffers=2 ! cudainvert ! appsink sync=false max-buffers=2");
  Pipeline reused(line);
  const auto restart = [&](int times) {
    for (int round = 0; round < times; ++round) {
      Pipeline fresh(line);
      Pipeline& pipeline = round % 2 == 0 ? reused : fresh;
      ASSERT_TRUE(pipeline.play());
      const Sample sample = pipeline.pull();
      ASSERT_NE(sample, nullptr);
      ASSERT_EQ(difference(read_sample(sample.get()),
                           reference::invert(reference::flip(source_of(sample)))),
                "");
      pipeline.stop();
    }
  };
  restart(20);
  const Usage before = usage();
  restart(long_tests() ? 1000 : 30);
  expect_flat(before, usage());
}

TEST_P(Endurance, FramesLeaveNothingBehind) {
  const Harness harness(with_backend("cudavflip"));
  const Image in = Image::noise({"NV12", 64, 48}, random_);
  const Buffer input = pooled(make_buffer(in));
  const Buffer expected = make_buffer(reference::flip(in));
  const Mapped expected_bytes(expected.get(), GST_MAP_READ);
  harness.set_input(in.spec);
  const auto stream = [&](int frames) {
    for (int frame = 0; frame < frames; ++frame) {
      const Buffer out = harness.pass(Buffer(gst_buffer_ref(input.get())));
      ASSERT_EQ(
          gst_buffer_memcmp(out.get(), 0, expected_bytes.data(), expected_bytes.bytes().size()), 0);
    }
  };
  stream(100);
  const Usage before = usage();
  stream(long_tests() ? 1000000 : 3000);
  expect_flat(before, usage());
}

TEST_P(Endurance, TheFirstFrameAfterNewCapsIsRight) {
  Pipeline pipeline(
      with_backend("appsrc ! cudavflip ! queue ! cudaflip video-direction=90r ! cudainvert ! "
                   "appsink sync=false"));
  ASSERT_TRUE(pipeline.play());
  std::vector<Image> inputs;
  for (int frame = 0; frame < 40; ++frame) {
    const auto [width, height] =
        pick_from(random_, std::array{std::pair{64, 48}, std::pair{48, 64}, std::pair{321, 241}});
    inputs.push_back(
        Image::noise({pick_from(random_, std::array{"NV12", "RGBA"}), width, height}, random_));
    pipeline.push(inputs.back());
  }
  for (const Image& in : inputs) {
    ASSERT_EQ(difference(read_sample(pipeline.pull().get()),
                         reference::invert(reference::flip(reference::flip(in), "90r"))),
              "");
  }
}

TEST_P(Endurance, SeeksStatesAndPropertiesFromOtherThreads) {
  Pipeline pipeline(with_backend(
      std::string(kChain) +
      "cudaflip ! queue max-size-buffers=2 ! cudainvert ! appsink sync=false max-buffers=2"));
  ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING));
  const auto pause = [](Random& random) {
    std::this_thread::sleep_for(std::chrono::microseconds(pick(random, 0, 2000)));
  };
  const std::jthread meddler([&](const std::stop_token& stop) {
    for (Random random(1); !stop.stop_requested(); pause(random)) {
      pipeline.set("cudaflip", "video-direction", pick_from(random, reference::kDirections));
      pipeline.set("cudainvert", "n-threads", std::to_string(pick(random, 0, 3)));
      static_cast<void>(pipeline.total_stats());
    }
  });

  for (int round = 0; round < (long_tests() ? 400 : 40); ++round) {
    pause(random_);
    const int action = pick(random_, 0, 2);
    const int target = pick(random_, 0, 1000);
    if (action == 0) {
      ASSERT_TRUE(gst_element_seek_simple(pipeline.bin(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                          target * GST_SECOND));
    } else {
      ASSERT_TRUE(pipeline.reach(action == 1 ? GST_STATE_PAUSED : GST_STATE_READY));
    }
    ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING)) << pipeline.error_text();
    for (int frame = 0; frame < 4; ++frame) {
      const Sample sample = pipeline.pull();
      ASSERT_NE(sample, nullptr) << pipeline.error_text();
      if (action == 0) {
        EXPECT_EQ(gst_sample_get_buffer(sample.get())->offset, (30U * target) + frame);
      }
      const Image out = read_sample(sample.get());
      const Image source = reference::invert(source_of(sample));
      ASSERT_TRUE(std::ranges::any_of(reference::kDirections, [&](const char* direction) {
        return difference(out, reference::flip(source, direction)).empty();
      })) << "a frame is wholly in no direction";
    }
  }
}

}  // namespace
}  // namespace test::endurance_test
