// Gaps, flushes, notifications, pools and what an error says.
#include <gmock/gmock.h>

#include "tests/support/backends.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"

namespace test::manners_test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::array kFilters{"cudavflip",
                              "cudaflip",
                              "cudaflip video-direction=90r",
                              "cudagray",
                              "cudainvert",
                              "cudakernel",
                              "cudabalance",
                              "cudabalance gamma=2",
                              "cudablur",
                              "cudalens intrinsics=\"4,4,2,1\"",
                              "cudalut",
                              "cudaoverlay",
                              "cudawarp angle=5",
                              "cudabalance auto-levels=true",
                              "cudavideodeinterlace",
                              "cudavideoconvert",
                              "cudavideoconvert video-direction=90r"};

class Manners : public BackendTest {
 protected:
  static Buffer stub(gsize size, GstBufferFlags flags = {}) {
    Buffer buffer(size > 0 ? gst_buffer_new_allocate(nullptr, size, nullptr) : gst_buffer_new());
    GST_BUFFER_FLAG_SET(buffer.get(), flags);
    GST_BUFFER_PTS(buffer.get()) = 11;
    GST_BUFFER_DURATION(buffer.get()) = 5;
    return buffer;
  }

  static void flush(const Harness& harness) {
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    for (GstEvent* event : {gst_event_new_flush_start(), gst_event_new_flush_stop(TRUE),
                            gst_event_new_segment(&segment)}) {
      gst_harness_push_event(harness.get(), event);
    }
  }

  /// The properties that are notified when one is set.
  static std::vector<std::string> notified(const Harness& harness, const char* element,
                                           const char* property, const char* value) {
    std::vector<std::string> names;
    const auto note = +[](GObject*, GParamSpec* spec, std::vector<std::string>* list) {
      list->emplace_back(spec->name);
    };
    const gulong handler =
        g_signal_connect(harness.element(element), "notify", G_CALLBACK(note), &names);
    harness.set(element, property, value);
    g_signal_handler_disconnect(harness.element(element), handler);
    std::ranges::sort(names);
    return names;
  }

  Spec spec_{"RGBA", 4, 2};
};
FOR_EACH_BACKEND(Manners);

TEST_P(Manners, AGapWithNoPictureStaysAGap) {
  for (const char* filter : kFilters) {
    const Harness harness(with_backend(filter));
    harness.set_input(spec_);
    for (const gsize size : {0, 3}) {
      const Buffer gap = harness.pass(stub(size, GST_BUFFER_FLAG_GAP));
      EXPECT_TRUE(GST_BUFFER_FLAG_IS_SET(gap.get(), GST_BUFFER_FLAG_GAP)) << filter;
      EXPECT_EQ((std::array{gst_buffer_get_size(gap.get()), gap->pts, gap->duration}),
                (std::array<guint64, 3>{0, 11, 5}));
    }
    EXPECT_EQ(harness.pass(Image(spec_)).components[0].words.size(), 8U);
    EXPECT_EQ(harness.error_text(), "");
  }
}

TEST_P(Manners, AFrameThatSaysItIsBrokenIsDroppedOnlyIfItIsShort) {
  for (const char* filter : kFilters) {
    const Harness harness(with_backend(filter));
    harness.set_input(spec_);
    for (const GstBufferFlags flag : {GST_BUFFER_FLAG_CORRUPTED, GST_BUFFER_FLAG_DECODE_ONLY}) {
      EXPECT_EQ(harness.push(stub(3, flag)), GST_FLOW_OK) << filter;
      Buffer whole = make_buffer(Image(spec_));
      GST_BUFFER_FLAG_SET(whole.get(), flag);
      const Buffer next = harness.pass(std::move(whole));
      EXPECT_GE(gst_buffer_get_size(next.get()), 8U);
      EXPECT_TRUE(gst_buffer_has_flags(
          next.get(), static_cast<GstBufferFlags>(flag | GST_BUFFER_FLAG_DISCONT)));
    }
    EXPECT_EQ(harness.error_text(), "");
  }
}

TEST_P(Manners, AnErrorIsPostedAgainAfterAFlush) {
  for (const char* filter : kFilters) {
    const Harness harness(with_backend(filter));
    harness.set_input(spec_);
    for (const unsigned errors : {1U, 2U}) {
      EXPECT_EQ(harness.push(stub(1)), GST_FLOW_ERROR);
      EXPECT_EQ(harness.push(stub(1)), GST_FLOW_ERROR);
      EXPECT_EQ(harness.errors().size(), errors) << filter;
      flush(harness);
    }
  }
}

TEST_P(Manners, TwoNamesOfOneSettingAreNotifiedTogether) {
  const Harness harness(with_backend("cudaflip ! cudakernel"));
  EXPECT_THAT(notified(harness, "cudaflip", "method", "clockwise"),
              ElementsAre("method", "video-direction"));
  EXPECT_THAT(notified(harness, "cudaflip", "video-direction", "180"),
              ElementsAre("method", "video-direction"));
  EXPECT_THAT(notified(harness, "cudaflip", "method", "rotate-180"), ElementsAre("method"));
  EXPECT_THAT(notified(harness, "cudakernel", "source", "a"), ElementsAre("source"));
  EXPECT_THAT(notified(harness, "cudakernel", "location", "b"), ElementsAre("location", "source"));
}

TEST_P(Manners, PassthroughGoesByTheSinkThatIsThereNow) {
  Random random(3);
  const Image image = Image::noise({"GRAY8", 4, 2}, random);
  Pipeline pipeline(with_backend(
      "cudaflip ! fakevideosink sync=false async=false appsink sync=false async=false"));
  ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING));
  GstElement* flip = pipeline.element("cudaflip");
  std::vector<gsize> sizes;
  on_each_buffer(pad_of(flip, "src").get(),
                 [&](Buffer& buffer) { sizes.push_back(gst_buffer_get_size(buffer.get())); });
  GstHarness* feeder = gst_harness_new_with_element(flip, "sink", nullptr);
  gst_harness_set_src_caps_str(feeder, image.spec.caps().c_str());
  const Layout padded{.stride = {8}, .size = 16};
  gst_harness_push(feeder, make_buffer(image, padded).release());
  gst_element_unlink(flip, pipeline.element("fakevideosink"));
  gst_element_link(flip, pipeline.element("appsink"));
  gst_harness_push(feeder, make_buffer(image, padded).release());
  EXPECT_THAT(sizes, ElementsAre(16, 8));
  EXPECT_EQ(difference(read_sample(pipeline.pull().get()), image), "");
  gst_harness_teardown(feeder);
}

TEST_P(Manners, UpstreamIsOfferedAPoolOnEitherBackend) {
  const Harness harness(with_backend("cudavflip"));
  harness.set_input(spec_);
  const ObjectPtr<GstBufferPool> pool = harness.proposed_pool();
  // A camera that imports it needs whole pages.
  EXPECT_EQ(
      reinterpret_cast<std::uintptr_t>(Mapped(acquire(pool.get()).get(), GST_MAP_READ).data()) %
          4096,
      0U);
  gst_buffer_pool_set_active(pool.get(), FALSE);
}

TEST_P(Manners, InPassthroughOnlyACameraThatImportsIsOfferedAPool) {
  for (const std::string mode : {"userptr", "mmap"}) {
    Pipeline pipeline(
        with_backend("v4l2src io-mode=" + mode + " ! cudaflip ! fakesink async=false"));
    gst_element_set_locked_state(pipeline.element("v4l2src"), TRUE);  // There is no camera.
    ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING));
    const ObjectPtr<GstPad> pad = pad_of(pipeline.element("cudaflip"), "sink");
    const Owned<GstCaps> caps = parse_caps(spec_.caps());
    gst_pad_send_event(pad.get(), gst_event_new_stream_start("camera"));
    gst_pad_send_event(pad.get(), gst_event_new_caps(caps.get()));
    const Owned<GstQuery> query(gst_query_new_allocation(caps.get(), TRUE));
    gst_pad_query(pad.get(), query.get());
    EXPECT_EQ(gst_query_get_n_allocation_pools(query.get()), mode == "userptr" ? 1U : 0U);
  }
}

TEST_P(Manners, TheDebugTextNamesWhereTheCauseWasFound) {
  const auto debug_text = [&](const Spec& spec) {
    const Harness harness(with_backend("cudavflip"));
    harness.set_input(spec);
    harness.push(stub(1));
    return harness.errors().at(0).debug;
  };
  EXPECT_THAT(debug_text(spec_), ContainsRegex("gst/device/buffer_layout\\.cpp\\([0-9]+\\)"));
  EXPECT_THAT(debug_text({"GRAY8", 40000, 1}),
              ContainsRegex("gst/caps/video_stream\\.cpp\\([0-9]+\\)"));

  Pipeline no_file(with_backend("videotestsrc ! cudakernel location=/nowhere ! fakesink"));
  EXPECT_FALSE(no_file.run());
  EXPECT_THAT(no_file.errors().at(0).debug, HasSubstr("core/files/text_file.cpp("));
}

}  // namespace
}  // namespace test::manners_test
