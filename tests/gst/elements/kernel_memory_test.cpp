// What a cudakernel function has beside its input: the previous frame, data, regions and results.
#include <gmock/gmock.h>

#include <chrono>
#include <tuple>

#include "tests/support/gpu_calls.hpp"
#include "tests/support/kernel_test.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/regions.hpp"
#include "tests/support/simulated_kernel.hpp"

namespace test::kernel_memory_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class KernelMemory : public KernelTest {
 protected:
  static std::string tallying() { return running(kTallyBody) + " results=6"; }

  static void set_data(const Harness& harness, const Bytes& bytes) {
    const Owned<GBytes> data(g_bytes_new(bytes.data(), bytes.size()));
    g_object_set(harness.element("cudakernel"), "data", data.get(), nullptr);
  }

  /// The size, first byte and last byte that the next frame's function sees.
  static std::vector<float> data_seen(const Harness& harness) {
    std::ignore = harness.pass(Image({"GRAY8", 8, 2}));
    const std::vector<float> all = results(harness);
    return {all.at(1), all.at(2), all.at(3)};
  }

  static std::vector<float> next_data_seen(const Harness& harness, const std::vector<float>& old) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    std::vector<float> seen = data_seen(harness);
    while (seen == old && std::chrono::steady_clock::now() < deadline) {
      seen = data_seen(harness);
    }
    return seen;
  }
};
FOR_EACH_DEVICE(KernelMemory);

TEST_P(KernelMemory, ThePreviousInputIsOneFrameBehind) {
  const Harness harness(with_backend("cudavflip ! cudavflip ! ") + running(kDelayBody) +
                        " previous=input");
  for (const Spec& spec : {Spec{"RGB", 67, 35}, Spec{"NV12", 1920, 1080}, Spec{"RGB", 67, 35}}) {
    // All are pushed before any is read, so that a frame could overtake the one before.
    harness.set_input(spec);
    std::vector<std::pair<Image, Buffer>> frames;
    for (int frame = 0; frame < 6; ++frame) {
      const Image in = noise(spec);
      frames.emplace_back(in, harness.pass(make_buffer(in)));
    }
    for (int frame = 0; frame < 6; ++frame) {
      EXPECT_EQ(
          difference(harness.read(frames[frame].second), frames[std::max(frame - 1, 0)].first), "")
          << frame;
    }
  }
}

TEST_P(KernelMemory, ThePreviousOutputLastsUntilAFlushWhateverDownstreamDoesToIt) {
  const Harness harness(running(kDelayBody) + " previous=output");
  const Spec spec{"I420", 66, 34};
  harness.set_input(spec);
  for (int round = 0; round < 2; ++round) {
    const Image first = noise(spec);
    for (int frame = 0; frame < 4; ++frame) {
      const Buffer out = harness.pass(make_buffer(frame == 0 ? first : noise(spec)));
      EXPECT_EQ(difference(harness.read(out), first), "");
      write_buffer(out.get(), noise(spec));
    }
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(harness.get(), gst_event_new_flush_start());
    gst_harness_push_event(harness.get(), gst_event_new_flush_stop(TRUE));
    gst_harness_push_event(harness.get(), gst_event_new_segment(&segment));
  }
}

TEST_P(KernelMemory, WithNoneKeptThePreviousFrameIsTheInput) {
  const Harness harness(running(kDelayBody));
  const Spec spec{"RGBA", 20, 10};
  for (const char* kept : {"none", "none", "input", "output", "none"}) {
    harness.set("cudakernel", "previous", kept);
    const Image in = noise(spec);
    EXPECT_EQ(difference(harness.pass(in), in), "") << kept;
  }
}

TEST_P(KernelMemory, WhatIsNotUsedCostsNoCall) {
  const Harness harness(running("return in(x, y);"));
  const Image in = noise({"RGBA", 20, 10});
  harness.set_input(in.spec);
  for (int frame = 0; frame < 4; ++frame) {
    Buffer buffer = make_buffer(in);
    if (frame > 0) {
      add_regions(buffer.get(), {{1, 0, 2, 2}});
    }
    std::ignore = harness.read(harness.pass(std::move(buffer)));
  }
  // Each frame up and down, and the regions once.
  EXPECT_EQ(gpu_calls::count("cudaMemcpy2DAsync"), (2 * 4) + 1);
  EXPECT_EQ(gpu_calls::count("cudaMemsetAsync"), 0);
  EXPECT_THAT(harness.notices(), testing::IsEmpty());
}

TEST_P(KernelMemory, EachFrameHasItsOwnResultsAndEachPixelOneCall) {
  const Harness harness(running(kTallyBody));
  for (const Spec& spec : {Spec{"NV12", 67, 35}, Spec{"RGBA", 1921, 1081}, Spec{"YUY2", 1, 1}}) {
    const Image in = noise(spec);
    harness.set("cudakernel", "results", "0");
    EXPECT_EQ(difference(harness.pass(in), in), "");
    harness.set("cudakernel", "results", "1024");
    for (const GstClockTime time : {GstClockTime{3}, GST_CLOCK_TIME_NONE}) {
      Buffer buffer = make_buffer(in);
      GST_BUFFER_PTS(buffer.get()) = time;
      EXPECT_EQ(difference(harness.read(harness.pass(std::move(buffer))), in), "");
      std::vector<float> expected(1024);
      expected[0] = static_cast<float>(spec.width * spec.height);
      EXPECT_EQ(results(harness), expected);
      guint64 timestamp = 0;
      gst_structure_get_uint64(harness.notices().back().get(), "timestamp", &timestamp);
      EXPECT_EQ(timestamp, time);
    }
  }
  EXPECT_EQ(harness.notices().size(), 6U);
}

TEST_P(KernelMemory, TheLastKernelsResultsTravelWithTheirFrame) {
  const Harness harness(
      running(kTallyBody) + " results=2 ! " + tallying() + " ! " + with_backend("cudavideoconvert"),
      "video/x-raw,width=4,height=4");
  harness.set_input(Spec{"GRAY8", 8, 2});
  const Buffer out = harness.pass(make_buffer(Image({"GRAY8", 8, 2})));
  GstCustomMeta* meta = gst_buffer_get_custom_meta(out.get(), "GstCudaKernelResultsMeta");
  ASSERT_NE(meta, nullptr);
  gsize size = 0;
  const GValue* bytes = gst_structure_get_value(gst_custom_meta_get_structure(meta), "floats");
  const auto* floats = static_cast<const float*>(
      g_bytes_get_data(static_cast<GBytes*>(g_value_get_boxed(bytes)), &size));
  EXPECT_EQ(std::vector(floats, floats + (size / sizeof(float))), results(harness));
  EXPECT_EQ(size, 6 * sizeof(float));
}

TEST_P(KernelMemory, RegionsAreTheFramesOwnAndClippedToIt) {
  const Harness harness(tallying());
  const Image in({"GRAY8", 100, 50});
  harness.set_input(in.spec);
  const auto seen = [&](const Boxes& boxes) {
    Buffer buffer = make_buffer(in);
    add_regions(buffer.get(), boxes);
    std::ignore = harness.pass(std::move(buffer));
    return std::array{results(harness).at(4), results(harness).at(5)};
  };
  EXPECT_THAT(seen({{1, 10, 20, 30}}), ElementsAre(1, 1 + 20 + 60 + 120));
  EXPECT_THAT(seen({}), ElementsAre(0, 0));
  EXPECT_THAT(seen({{-5, 40, 10, 30}, {1, 1, 1, 1}}), ElementsAre(2, 0 + 80 + 15 + 40 + 10));
  EXPECT_THAT(seen(Boxes(4096, {1, 1, 1, 1})), ElementsAre(4096, 40960));
  EXPECT_THAT(harness.warnings(), testing::IsEmpty());
  for (int frame = 0; frame < 2; ++frame) {
    EXPECT_THAT(seen(Boxes(4097, {0, 0, 1, 1})), ElementsAre(4096, 7 * 4096));
  }
  ASSERT_EQ(harness.warnings().size(), 1U);
  EXPECT_THAT(harness.warnings()[0].text, HasSubstr("4096"));
}

TEST_P(KernelMemory, EachKindOfMetaGivesRegions) {
  const Harness harness(tallying());
  const Image in({"GRAY8", 100, 50});
  harness.set_input(in.spec);
  for (const auto detect : detectors()) {
    Buffer buffer = make_buffer(in);
    detect(buffer.get(), {{-5, 40, 10, 30}}, "car");
    std::ignore = harness.pass(std::move(buffer));
    EXPECT_EQ(results(harness).at(4), 1);
    EXPECT_EQ(results(harness).at(5), 0 + 80 + 15 + 40);
  }
}

TEST_P(KernelMemory, BytesReachTheVeryNextFrame) {
  const Harness harness(tallying());
  EXPECT_THAT(data_seen(harness), ElementsAre(0, 0, 0));
  for (const int size : {1, 1, 5'000'001, 300}) {
    Bytes bytes(size);
    bytes.front() = pick(random_, 1, 255);
    bytes.back() = pick(random_, 1, 255);
    set_data(harness, bytes);
    EXPECT_THAT(data_seen(harness), ElementsAre(size, bytes.front(), bytes.back()));
  }
  set_data(harness, {});
  EXPECT_THAT(data_seen(harness), ElementsAre(0, 0, 0));
}

TEST_P(KernelMemory, TheLastOfDataAndItsFileWinsAndABadOneIsAWarning) {
  const ScratchDirectory files;
  const Harness harness(tallying() +
                        " data-location=" + files.write("one", std::string("\1\0\2", 3)));
  GstElement* kernel = harness.element("cudakernel");
  const std::vector<float> first{3, 1, 2};
  EXPECT_EQ(data_seen(harness), first);
  g_object_set(kernel, "data", nullptr, nullptr);
  harness.set("cudakernel", "data-location", files.path("missing"));
  ASSERT_TRUE(harness.wait_for_warning());
  EXPECT_THAT(harness.warnings()[0].text, HasSubstr(files.path("missing") + ": No such file"));
  EXPECT_EQ(data_seen(harness), first);

  harness.set("cudakernel", "data-location", files.write("two", "ab"));
  EXPECT_THAT(next_data_seen(harness, first), ElementsAre(2, 'a', 'b'));
  set_data(harness, {7});
  EXPECT_THAT(data_seen(harness), ElementsAre(1, 7, 7));
  gchar* location = nullptr;
  GBytes* bytes = nullptr;
  g_object_get(kernel, "data-location", &location, "data", &bytes, nullptr);
  EXPECT_EQ(Owned<gchar>(location), nullptr);
  EXPECT_EQ(g_bytes_get_size(Owned<GBytes>(bytes).get()), 1U);
  g_object_set(kernel, "data", nullptr, nullptr);
  EXPECT_THAT(data_seen(harness), ElementsAre(0, 0, 0));
}

TEST_P(KernelMemory, DataLastsThroughARestart) {
  const ScratchDirectory files;
  Pipeline pipeline("videotestsrc num-buffers=2 ! video/x-raw,format=GRAY8 ! " + tallying() +
                    " ! fakesink");
  const Owned<GBytes> data(g_bytes_new_static("abc", 3));
  g_object_set(pipeline.element("cudakernel"), "data", data.get(), nullptr);
  for (const int size : {3, 5}) {
    for (int run = 0; run < 2; ++run) {
      ASSERT_TRUE(pipeline.run()) << pipeline.error_text();
      EXPECT_EQ(results(pipeline).at(1), size);
    }
    pipeline.set("cudakernel", "data-location", files.write("data", "12345"));
  }
}

TEST(KernelSettings, DataPastTheLimitIsAnErrorAtStart) {
  constexpr std::size_t kTooMany = (256 << 20) + 1;
  const ScratchDirectory files;
  std::filesystem::resize_file(files.write("large", ""), kTooMany);
  Pipeline pipeline("videotestsrc num-buffers=1 ! cudakernel backend=cpu ! fakesink");
  pipeline.set("cudakernel", "data-location", files.path("large"));
  EXPECT_FALSE(pipeline.run());
  EXPECT_THAT(pipeline.error_text(),
              HasSubstr(files.path("large") + ": it is larger than 256 MiB"));

  const Owned<GBytes> data(g_bytes_new_take(g_malloc(kTooMany), kTooMany));
  g_object_set(pipeline.element("cudakernel"), "data", data.get(), nullptr);
  EXPECT_FALSE(pipeline.run());
  EXPECT_THAT(pipeline.error_text(), HasSubstr("the data: it is larger than 256 MiB"));
}

}  // namespace
}  // namespace test::kernel_memory_test
