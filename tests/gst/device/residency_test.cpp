// Where frames are, what crosses the bus, and who may touch a frame when.
#include <functional>
#include <future>
#include <thread>

#include "tests/support/backends.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/reference.hpp"
#include "transfer/device_queue.hpp"

namespace test::residency_test {
namespace {

guint64 pixel_bytes(const Spec& spec) {
  guint64 bytes = 0;
  for (int plane = 0; plane < spec.plane_count(); ++plane) {
    bytes += guint64{1} * spec.row_bytes(plane) * spec.rows(plane);
  }
  return bytes;
}

class Residency : public BackendTest {
 protected:
  static constexpr const char* kPair = "cudavflip ! video/x-raw ! cudainvert";

  /// Calls `visit` with each buffer that leaves the flip. It may replace the buffer.
  static void intercept(const Harness& harness, const std::function<void(Buffer&)>& visit) {
    on_each_buffer(pad_of(harness.element("cudavflip"), "src").get(), visit);
  }

  static int allocations() {
    return gpu_calls::count("cudaMallocPitch") + gpu_calls::count("cudaHostRegister");
  }

  Random random_{17};
};
FOR_EACH_DEVICE(Residency);

TEST_P(Residency, AChainCostsOneUploadAndOneDownloadInEveryFormat) {
  const Harness harness(
      with_backend("cudavflip ! video/x-raw ! queue ! cudaflip ! video/x-raw ! cudainvert"));
  guint64 total = 0;
  for (const std::string& format : template_formats("cudavflip")) {
    const Image in = Image::noise({format, 35, 9}, random_);
    ASSERT_EQ(difference(harness.pass(in), reference::invert(reference::flip(in))), "");
    total += pixel_bytes(in.spec);
    ASSERT_EQ(harness.total_stats().uploaded, total) << format;
    ASSERT_EQ(harness.total_stats().downloaded, total) << format;
  }
}

TEST_P(Residency, AChainOfLargeFramesFollowsBandForBand) {
  const Harness harness(
      with_backend("cudagray ! cudavflip ! cudaflip video-direction=90r ! cudainvert"));
  for (int frame = 1; frame <= 3; ++frame) {
    const Image in = Image::noise({"NV12", 2560, 1441}, random_);
    const Image gray = reference::gray(in, reference::gray_output(in.spec, "GRAY8"));
    EXPECT_EQ(difference(harness.pass(in),
                         reference::invert(reference::flip(reference::flip(gray), "90r"))),
              "");
    EXPECT_EQ(harness.total_stats().uploaded, frame * pixel_bytes(gray.spec));  // Luma alone.
    EXPECT_EQ(harness.total_stats().downloaded, frame * pixel_bytes(gray.spec));
  }
}

TEST_P(Residency, ACamerasSmallFrameTakesOneLaunchOnOneStream) {
  cudafilters::DeviceQueue::alternates_pace = false;
  const Harness harness(with_backend("cudavflip"));
  const Spec spec{"NV12", 1920, 1080};
  harness.set_input(spec);
  const ObjectPtr<GstBufferPool> pool = harness.proposed_pool();
  for (int frame = 0; frame < 3; ++frame) {
    const Image in = Image::noise(spec, random_);
    Buffer buffer = acquire(pool.get());
    write_buffer(buffer.get(), in);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    const int launches = gpu_calls::count("cudaLaunchKernel");
    EXPECT_EQ(difference(harness.read(harness.pass(std::move(buffer))), reference::flip(in)), "");
    EXPECT_EQ(gpu_calls::count("cudaLaunchKernel") - launches, 1);
  }
  EXPECT_EQ(gpu_calls::count("cudaStreamWaitEvent"), 0);
  gst_buffer_pool_set_active(pool.get(), FALSE);
  cudafilters::DeviceQueue::alternates_pace = true;
}

TEST_P(Residency, AFrameInBetweenReadsRightOnAnyThreadAtAnyTime) {
  std::vector<std::pair<Buffer, Image>> kept;
  Image in({"I420", 64, 48});
  const std::function visit = [&](Buffer& buffer) {
    kept.emplace_back(gst_buffer_ref(buffer.get()), reference::flip(in));
  };
  const auto check = [&](std::size_t index) {
    return difference(read_buffer(kept[index].first.get(), in.spec), kept[index].second);
  };
  {
    const Harness harness(with_backend(kPair));
    intercept(harness, visit);
    for (int frame = 0; frame < 6; ++frame) {
      in = Image::noise(in.spec, random_);
      EXPECT_EQ(difference(harness.pass(in), reference::invert(reference::flip(in))), "");
    }
    EXPECT_EQ(harness.stats("cudavflip").downloaded, 0U);
    auto other_thread = std::async(std::launch::async, check, 1);
    EXPECT_EQ(check(1), "");
    EXPECT_EQ(other_thread.get(), "");
    EXPECT_EQ(harness.stats("cudavflip").downloaded, pixel_bytes(in.spec));
  }
  EXPECT_EQ(gpu_calls::leaks(), "");  // Although the buffers are still here.
  for (std::size_t index = 0; index < kept.size(); ++index) {
    EXPECT_EQ(check(index), "");
  }
}

TEST_P(Residency, ATeeGivesEachBranchTheRightPixels) {
  Pipeline pipeline(
      with_backend("cudagradientsrc num-buffers=20 horizontal-speed=3 ! "
                   "video/x-raw,format=RGBA,width=64,height=48 ! tee name=t "
                   "t. ! queue ! cudavflip ! appsink name=a sync=false t. ! queue ! cudainvert ! "
                   "appsink name=b sync=false "
                   "t. ! queue ! appsink name=c sync=false"));
  ASSERT_TRUE(pipeline.play());
  for (std::int64_t frame = 0; frame < 20; ++frame) {
    const Image source = reference::gradient({"RGBA", 64, 48}, {.scroll = 3 * frame});
    EXPECT_EQ(difference(read_sample(pipeline.pull("a").get()), reference::flip(source)), "");
    EXPECT_EQ(difference(read_sample(pipeline.pull("b").get()), reference::invert(source)), "");
    EXPECT_EQ(difference(read_sample(pipeline.pull("c").get()), source), "");
  }
  EXPECT_EQ(pipeline.total_stats().uploaded, 0U);
}

TEST_P(Residency, AWriteInBetweenIsKept) {
  for (const GstMapFlags flags : {GST_MAP_WRITE, GST_MAP_READWRITE}) {
    const std::function visit = [&](Buffer& buffer) { Mapped(buffer.get(), flags).data()[0] = 42; };
    const Harness harness(with_backend(kPair));
    intercept(harness, visit);
    for (int frame = 0; frame < 4; ++frame) {
      const Image in = Image::noise({"GRAY8", 64, 48}, random_);
      Image between = reference::flip(in);
      between.components[0].at(0, 0) = 42;
      EXPECT_EQ(difference(harness.pass(in), reference::invert(between)), "");
    }
  }
}

TEST_P(Residency, SharedCopiedAndRedescribedMemoryReadsRight) {
  const Image in = Image::noise({"GRAY8", 64, 48}, random_);
  const auto through = [&](const std::function<void(Buffer&)>& visit, guint64 uploads) {
    const Harness harness(with_backend(kPair));
    intercept(harness, visit);
    Image out = harness.pass(in);
    EXPECT_EQ(harness.stats("cudainvert").uploaded, uploads * pixel_bytes(in.spec));
    return out;
  };
  const auto share = [](Buffer& buffer) {
    gst_buffer_replace_all_memory(buffer.get(),
                                  gst_memory_share(gst_buffer_peek_memory(buffer.get(), 0), 0, -1));
  };
  const auto copy = [](Buffer& buffer) {
    buffer.reset(gst_buffer_copy_deep(buffer.get()));
    EXPECT_TRUE(gst_memory_is_type(gst_buffer_peek_memory(buffer.get(), 0), GST_ALLOCATOR_SYSMEM));
  };
  const auto upside_down = [&](Buffer& buffer) {
    buffer.reset(gst_buffer_copy_region(buffer.get(), GST_BUFFER_COPY_MEMORY, 0, -1));
    add_video_meta(buffer.get(), in.spec, {.offset = {gsize{64} * 47}, .stride = {-64}});
  };
  EXPECT_EQ(difference(through(share, 0), reference::invert(reference::flip(in))), "");
  EXPECT_EQ(difference(through(copy, 1), reference::invert(reference::flip(in))), "");
  EXPECT_EQ(difference(through(upside_down, 1), reference::invert(in)), "");
}

TEST_P(Residency, NothingIsAllocatedAfterTheFirstFrames) {
  const Harness harness(with_backend(kPair));
  const Image in = Image::noise({"NV12", 640, 480}, random_);
  harness.set_input(in.spec);
  const auto stream = [&](int frames) {
    for (int frame = 0; frame < frames; ++frame) {
      // Shared memory that outlives its buffer, as behind y4menc, makes the pool drop that buffer.
      Buffer out = harness.pass(make_buffer(in));
      const Buffer part(gst_buffer_copy_region(out.get(), GST_BUFFER_COPY_MEMORY, 16, 1024));
      out.reset();
    }
    return allocations();
  };
  const int warm = stream(2);
  EXPECT_GT(warm, 0);
  EXPECT_EQ(stream(20), warm);
}

TEST_P(Residency, TheMiddleOfAChainHasOnlyItsOutputOnTheGpu) {
  const Image in = Image::noise({"RGBA", 64, 48}, random_);
  const auto footprint = [&](const std::string& chain) {
    const Harness harness(with_backend(chain));
    for (int frame = 0; frame < 10; ++frame) {
      EXPECT_EQ(difference(harness.pass(in), reference::flip(in)), "");
    }
    return std::pair{gpu_calls::live_pinnings(), gpu_calls::live_surfaces()};
  };
  const auto [pinned, surfaces] = footprint("cudavflip");
  const auto [chain_pinned, chain_surfaces] = footprint("cudavflip ! cudainvert ! cudainvert");
  EXPECT_EQ(chain_pinned, pinned);
  EXPECT_LE(chain_surfaces, surfaces + (2 * 2));
}

TEST_P(Residency, AReconfigureThatChangesNothingKeepsThePoolAndItsFrames) {
  Pipeline pipeline(with_backend(
      "videotestsrc num-buffers=40 ! video/x-raw,format=NV12,width=64,height=48 ! cudavflip ! "
      "cudainvert ! fakesink enable-last-sample=false"));
  GstPad* sink = GST_BASE_SINK_PAD(pipeline.element("fakesink"));
  std::vector<ObjectPtr<GstBufferPool>> pools;
  std::vector<int> allocated;
  on_each_buffer(sink, [&](Buffer& buffer) {
    pools.push_back(cudafilters::add_reference(buffer->pool));
    allocated.push_back(allocations());
    if (pools.size() >= 10) {
      gst_pad_push_event(sink, gst_event_new_reconfigure());
    }
  });
  ASSERT_TRUE(pipeline.run());
  ASSERT_EQ(pools.size(), 40U);
  EXPECT_EQ(pools.back(), pools.front());
  // Upstream fills its new pool before it drops the old one, so the first time takes more frames.
  EXPECT_EQ(allocated.back(), allocated[15]);
  EXPECT_EQ(pipeline.total_stats().staged, 0U);
}

TEST_P(Residency, HoardedFramesStayWithinTheBudget) {
  // 4K frames meet the budget of 24 frames, and small ones that of 256 MiB, at 1 MiB each.
  const bool large = on_real_gpu();
  const Spec spec = large ? Spec{"RGBA", 3840, 2160} : Spec{"RGBA", 64, 48};
  const int budget = large ? 24 : 256;
  const Harness harness(with_backend("cudainvert"));
  harness.set_input(spec);
  const Buffer in = make_buffer(Image(spec));
  const gsize last = spec.info().size - 2;
  std::vector<Buffer> hoard;
  for (int frame = 0; frame < 500; ++frame) {
    gst_buffer_memset(in.get(), last, frame % 256, 1);
    hoard.push_back(harness.pass(Buffer(gst_buffer_ref(in.get()))));
  }
  EXPECT_LE(gpu_calls::live_pinnings(), budget + 2);  // And a frame of staging each way.
  EXPECT_LE(gpu_calls::live_surfaces(), budget + 3);
  for (int frame = 0; frame < 500; ++frame) {
    ASSERT_EQ(Mapped(hoard[frame].get(), GST_MAP_READ).data()[last], 255 - (frame % 256));
  }
}

}  // namespace
}  // namespace test::residency_test
