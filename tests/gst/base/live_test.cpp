// Cameras.
#include "tests/support/backends.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/ring.hpp"

namespace test::live_test {
namespace {

class Live : public BackendTest {
 protected:
  Random random_{23};
};
FOR_EACH_BACKEND(Live);

TEST_P(Live, ACameraWithFewBuffersGetsEachOneStraightBack) {
  for (const char* format : {"YUY2", "NV12", "GRAY16_LE"}) {
    for (const guint buffers : {2U, 3U, 4U}) {
      const Spec spec{format, 160, 120};
      const Harness harness(
          with_backend("cudaflip video-direction=180 ! video/x-raw ! queue ! cudainvert"));
      harness.set_input(spec);
      const Owned<GstCaps> caps = parse_caps(spec.caps());
      const Owned<GstQuery> query(gst_query_new_allocation(caps.get(), TRUE));
      ASSERT_TRUE(gst_pad_peer_query(harness.get()->srcpad, query.get()));
      guint held = 0;
      if (gst_query_get_n_allocation_pools(query.get()) > 0) {
        gst_query_parse_nth_allocation_pool(query.get(), 0, nullptr, nullptr, &held, nullptr);
      }
      EXPECT_EQ(held, 0U);

      const ObjectPtr<GstBufferPool> pool = make_fixed_pool(spec, buffers);
      GstBufferPoolAcquireParams never_wait{.flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT};
      // The driver has all buffers but one, so that one must be back for each frame.
      std::vector<Buffer> with_driver;
      while (with_driver.size() + 1 < buffers) {
        with_driver.push_back(acquire(pool.get()));
      }
      std::vector<Image> expected;
      for (int frame = 0; frame < 8; ++frame) {
        GstBuffer* buffer = nullptr;
        ASSERT_EQ(gst_buffer_pool_acquire_buffer(pool.get(), &buffer, &never_wait), GST_FLOW_OK);
        const Image in = Image::noise(spec, random_);
        write_buffer(buffer, in);
        ASSERT_EQ(harness.push(Buffer(buffer)), GST_FLOW_OK);
        expected.push_back(reference::invert(reference::flip(in, "180")));
      }
      for (const Image& each : expected) {
        EXPECT_EQ(difference(harness.read(harness.pull()), each), "");
      }
      with_driver.clear();
      gst_buffer_pool_set_active(pool.get(), FALSE);
    }
  }
}

TEST_P(Live, TheSourceHasAFrameOfLatencyAndTheFiltersNone) {
  Pipeline pipeline(
      with_backend("cudagradientsrc is-live=true ! video/x-raw,width=64,height=48,framerate=50/1 ! "
                   "cudagray ! cudavflip ! appsink max-buffers=1 drop=true"));
  ASSERT_TRUE(pipeline.play());
  ASSERT_NE(pipeline.pull(), nullptr);
  const Owned<GstQuery> query(gst_query_new_latency());
  ASSERT_TRUE(gst_pad_peer_query(GST_BASE_SINK_PAD(pipeline.element("appsink")), query.get()));
  gboolean live = FALSE;
  GstClockTime least = 0;
  GstClockTime most = 0;
  gst_query_parse_latency(query.get(), &live, &least, &most);
  EXPECT_TRUE(live);
  EXPECT_EQ(least, 20 * GST_MSECOND);
  EXPECT_EQ(most, GST_CLOCK_TIME_NONE);
}

TEST_P(Live, LateFramesAreDroppedBeforeAnyWork) {
  const Harness harness(with_backend("cudavflip"));
  const Image image({"NV12", 16, 16});
  harness.set_input(image.spec);
  gst_harness_push_upstream_event(harness.get(),
                                  gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, GST_SECOND, 0));
  for (const GstClockTime time : {GST_SECOND / 2, 5 * GST_SECOND}) {
    Buffer buffer = make_buffer(image);
    GST_BUFFER_PTS(buffer.get()) = time;
    ASSERT_EQ(harness.push(std::move(buffer)), GST_FLOW_OK);
  }
  EXPECT_EQ(harness.pull()->pts, 5 * GST_SECOND);
  EXPECT_EQ(harness.stats("cudavflip").frames, 1U);
}

TEST_P(Live, AnRtpJpegCameraOverLoopback) {
  Pipeline receiver(with_backend(
      "udpsrc address=127.0.0.1 port=0 "
      "caps=application/x-rtp,media=video,encoding-name=JPEG,clock-rate=90000,payload=26 "
      "! rtpjpegdepay ! jpegdec ! tee name=t t. ! queue ! appsink name=decoded sync=false "
      "async=false "
      "t. ! queue ! cudagray ! cudavflip ! appsink name=ours sync=false async=false"));
  ASSERT_TRUE(receiver.play());
  int port = 0;
  g_object_get(receiver.element("udpsrc"), "port", &port, nullptr);
  Pipeline camera(
      "videotestsrc is-live=true pattern=ball num-buffers=10 ! "
      "video/x-raw,format=I420,width=320,height=240,"
      "framerate=100/1 ! jpegenc ! rtpjpegpay ! udpsink host=127.0.0.1 port=" +
      std::to_string(port));
  ASSERT_TRUE(camera.run()) << camera.error_text();
  for (int frame = 0; frame < 10; ++frame) {
    const Image decoded = read_sample(receiver.pull("decoded").get());
    EXPECT_EQ(difference(read_sample(receiver.pull("ours").get()),
                         reference::flip(reference::gray(
                             decoded, reference::gray_output(decoded.spec, "GRAY8")))),
              "");
  }
}

}  // namespace
}  // namespace test::live_test
