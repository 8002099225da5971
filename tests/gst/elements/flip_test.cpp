#include <gmock/gmock.h>
#include <gst/controller/controller.h>

#include "tests/support/backends.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/tags.hpp"

namespace test::flip_test {
namespace {

using testing::HasSubstr;

class Flip : public BackendTest {
 protected:
  static std::string turning(const std::string& direction) {
    return with_backend("cudaflip video-direction=" + direction);
  }

  Random random_{5};
};
FOR_EACH_BACKEND(Flip);

TEST_P(Flip, EachDirectionInEveryFormat) {
  for (const char* direction : reference::kDirections) {
    const Harness harness(turning(direction));
    for (const std::string& format : template_formats("cudaflip")) {
      for (const Spec& spec : {Spec{format, 17, 13}, Spec{format, 1, 1}}) {
        const Image in = Image::noise(spec, random_);
        ASSERT_EQ(difference(harness.pass(in), reference::flip(in, direction)), "") << direction;
      }
    }
  }
}

TEST_P(Flip, GivesVideoflipsSamples) {
  // Not identity, where videoflip 1.22 loses a sample of odd-width YUY2.
  for (const std::string direction : std::span(reference::kDirections).subspan(1)) {
    const Harness ours(turning(direction));
    for (const std::string& format : template_formats("videoflip")) {
      if (format == "IYUV") {
        continue;  // Listed, but not a format of GStreamer's.
      }
      const Spec spec{format, 17, 13};
      const bool sideways = direction.starts_with("90") || direction.starts_with('u');
      if (sideways && spec.description().w_sub[1] != spec.description().h_sub[1]) {
        continue;  // There our chroma is the mean of its two pixels' own.
      }
      const Image in = Image::noise(spec, random_);
      EXPECT_EQ(
          difference(ours.pass(in), Harness("videoflip video-direction=" + direction).pass(in)), "")
          << direction;
    }
  }
}

TEST_P(Flip, LargeFramesTurnAcrossBands) {
  const Harness harness(turning("identity"));
  for (const Spec& spec : {Spec{"NV12", 1921, 1083}, Spec{"YUY2", 1280, 721}}) {
    const Image in = Image::noise(spec, random_);
    for (const char* direction : {"90r", "180", "90l"}) {
      harness.set("cudaflip", "video-direction", direction);
      EXPECT_EQ(difference(harness.pass(in), reference::flip(in, direction)), "") << direction;
    }
  }
}

TEST_P(Flip, ADirectionChangeTakesEffectOnTheNextFrame) {
  for (const Spec& spec : {Spec{"I420", 20, 12}, Spec{"RGBA", 16, 16}}) {
    const Harness harness(turning("identity"));
    for (int frame = 0; frame < 60; ++frame) {
      const char* direction = pick_from(random_, reference::kDirections);
      harness.set("cudaflip", "video-direction", direction);
      const Image in = Image::noise(spec, random_);
      ASSERT_EQ(difference(harness.pass(in), reference::flip(in, direction)), "") << direction;
    }
    EXPECT_EQ(harness.stats("cudaflip").frames, 60U);
  }
}

TEST_P(Flip, ACapsQueryGoesByOneDirectionThroughout) {
  const Harness harness(turning("identity") + with_backend(" ! cudainvert"));
  // Changes the direction whenever the query is with downstream, so asking again is no way out.
  const auto meddle = [](GstPad*, GstPadProbeInfo*, gpointer flip) {
    int direction = 0;
    g_object_get(flip, "video-direction", &direction, nullptr);
    gst_util_set_object_arg(G_OBJECT(flip), "video-direction",
                            direction == GST_VIDEO_ORIENTATION_90R ? "identity" : "90r");
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(
      harness.get()->sinkpad,
      static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH),
      meddle, harness.element("cudaflip"), nullptr);
  const Owned<GstCaps> wanted = parse_caps(Spec{"RGB", 6, 4}.caps());
  const Owned<GstCaps> answer(gst_pad_peer_query_caps(harness.get()->srcpad, wanted.get()));
  EXPECT_TRUE(gst_caps_can_intersect(answer.get(), wanted.get()));
}

TEST_P(Flip, TakesVideoflipsMethodAndAController) {
  const Harness harness(with_backend("cudaflip method=clockwise"));
  const Image in = Image::noise({"RGB", 5, 3}, random_);
  EXPECT_TRUE(GST_IS_VIDEO_DIRECTION(harness.element("cudaflip")));
  EXPECT_EQ(difference(harness.pass(in), reference::flip(in, "90r")), "");

  GstObject* flip = GST_OBJECT(harness.element("cudaflip"));
  const ObjectPtr<GstControlSource> curve(gst_interpolation_control_source_new());
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(curve.get()), 0, 0);
  gst_object_add_control_binding(
      flip, gst_direct_control_binding_new(flip, "video-direction", curve.get()));
  Buffer buffer = make_buffer(in);
  GST_BUFFER_PTS(buffer.get()) = 0;
  EXPECT_EQ(difference(harness.read(harness.pass(std::move(buffer))), in), "");
}

TEST_P(Flip, AQuarterTurnInvertsTheAspectRatioAndKeepsTheColorimetry) {
  const Harness harness(turning("90r"));
  const Spec spec{"I420", 720, 480};
  harness.set_input(spec.caps() + ",pixel-aspect-ratio=10/11");
  static_cast<void>(harness.pass(make_buffer(Image(spec))));
  EXPECT_EQ(harness.output_field("pixel-aspect-ratio"), "11/10");
  EXPECT_EQ(harness.output_field("colorimetry"), "bt601");  // At 720 rows the default is bt709.
}

TEST_P(Flip, AutoFollowsTheTagAndSendsRotate0On) {
  const Harness harness(turning("auto"));
  const Image in = Image::noise({"NV12", 12, 8}, random_);
  EXPECT_EQ(difference(harness.pass(in), in), "");
  for (const auto& [tag, direction] : kTaggedDirections) {
    send_orientation(harness, tag);
    EXPECT_EQ(difference(harness.pass(in), reference::flip(in, direction)), "") << tag;
    EXPECT_EQ(orientation_downstream(harness), "rotate-0");
  }

  send_orientation(harness, "rotate-90");
  harness.set("cudaflip", "video-direction", "identity");
  EXPECT_EQ(difference(harness.pass(in), in), "");
  EXPECT_EQ(orientation_downstream(harness), "rotate-90");
}

TEST_P(Flip, TheStreamsTagCountsBeforeTheFilesUntilANewStream) {
  const Harness harness(turning("auto"));
  const Image in = Image::noise({"RGB", 6, 4}, random_);
  harness.set_input(in.spec);
  send_orientation(harness, "rotate-180");
  send_orientation(harness, "rotate-90", GST_TAG_SCOPE_GLOBAL);
  EXPECT_EQ(difference(harness.pass(in), reference::flip(in, "180")), "");
  gst_harness_push_event(harness.get(), gst_event_new_stream_start("next"));
  EXPECT_EQ(difference(harness.pass(in), in), "");

  send_orientation(harness, "rotate-180");
  gst_harness_push_event(harness.get(), gst_event_new_stream_start("next"));  // The same stream.
  EXPECT_EQ(difference(harness.pass(in), reference::flip(in, "180")), "");
}

TEST_P(Flip, AnUnknownTagIsAWarning) {
  const Harness harness(turning("auto"));
  const Image in = Image::noise({"RGB", 6, 4}, random_);
  harness.set_input(in.spec);
  send_orientation(harness, "rotate-45");
  EXPECT_EQ(difference(harness.pass(in), in), "");
  ASSERT_EQ(harness.warnings().size(), 1U);
  EXPECT_THAT(harness.warnings()[0].text, HasSubstr("rotate-45"));
  EXPECT_EQ(orientation_downstream(harness), "rotate-45");
}

TEST_P(Flip, ReversingEvenRowsSwapsTheFields) {
  const auto flipped = [&](int height, const std::string& order, bool flag) {
    const Harness harness(with_backend("cudavflip"));
    const Spec spec{"GRAY8", 8, height};
    harness.set_input(spec.caps() + ",interlace-mode=interleaved" +
                      (order.empty() ? "" : ",field-order=" + order));
    Buffer buffer = make_buffer(Image(spec));
    GST_BUFFER_FLAG_SET(buffer.get(), flag ? GST_VIDEO_BUFFER_FLAG_TFF : 0);
    buffer = harness.pass(std::move(buffer));
    return harness.output_field("field-order") +
           (GST_BUFFER_FLAG_IS_SET(buffer.get(), GST_VIDEO_BUFFER_FLAG_TFF) ? " TFF" : "");
  };
  EXPECT_EQ(flipped(8, "top-field-first", false), "bottom-field-first");
  EXPECT_EQ(flipped(8, "bottom-field-first", false), "top-field-first TFF");
  EXPECT_EQ(flipped(8, "", true), "");
  EXPECT_EQ(flipped(8, "", false), " TFF");
  EXPECT_EQ(flipped(7, "top-field-first", true), "top-field-first TFF");
}

TEST_P(Flip, AFieldOrderThatDownstreamWantsIsAskedForReversed) {
  for (const std::string order : {"top-field-first", "bottom-field-first"}) {
    Pipeline pipeline(with_backend(
        "videotestsrc num-buffers=1 ! video/x-raw,interlace-mode=interleaved,field-order="
        "{top-field-first,bottom-field-first} ! cudavflip ! "
        "video/x-raw,interlace-mode=interleaved,field-order=" +
        order + " ! fakesink"));
    ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED)) << order;
    const Owned<GstCaps> input(
        gst_pad_get_current_caps(GST_BASE_SRC_PAD(pipeline.element("videotestsrc"))));
    EXPECT_THAT(field_of(input.get(), "field-order"),
                testing::AllOf(HasSubstr("first"), testing::Ne(order)));
  }
}

TEST_P(Flip, FieldsComeOutOfADeinterlacerInOrder) {
  const Harness harness(with_backend("cudavflip ! deinterlace method=linear fields=all"));
  const Spec spec{"I420", 16, 16};
  harness.set_input(spec.caps() + ",interlace-mode=interleaved,field-order=top-field-first");
  for (int frame = 0; frame < 2; ++frame) {
    Image image(spec);
    std::ranges::generate(image.components[0].words, [&, index = 0]() mutable {
      return 20 + (40 * frame) + (20 * (index++ / 16 % 2));
    });
    Buffer buffer = make_buffer(image);
    GST_BUFFER_PTS(buffer.get()) = frame * GST_SECOND / 30;
    GST_BUFFER_DURATION(buffer.get()) = GST_SECOND / 30;
    ASSERT_EQ(harness.push(std::move(buffer)), GST_FLOW_OK);
  }
  gst_harness_push_event(harness.get(), gst_event_new_eos());
  for (const int brightness : {20, 40, 60, 80}) {
    EXPECT_EQ(harness.read(harness.pull()).components[0].at(8, 8), brightness);
  }
}

TEST_P(Flip, InterlacedFramesThatCannotTurnAreErrors) {
  const auto error = [&](const char* direction, const Spec& spec, const std::string& mode,
                         bool flag) {
    const Harness harness(turning(direction));
    harness.set_input(spec.caps() + ",interlace-mode=" + mode);
    Buffer buffer(gst_buffer_new_allocate(nullptr, 1024, nullptr));
    gst_buffer_memset(buffer.get(), 0, 0, 1024);
    GST_BUFFER_FLAG_SET(buffer.get(), flag ? GST_VIDEO_BUFFER_FLAG_INTERLACED : 0);
    harness.push(std::move(buffer));
    return harness.error_text();
  };
  EXPECT_THAT(error("90r", {"RGB", 8, 8}, "interleaved", false),
              HasSubstr("put cudavideodeinterlace first"));
  EXPECT_THAT(error("ul-lr", {"RGB", 8, 8}, "mixed", true),
              HasSubstr("put cudavideodeinterlace first"));
  EXPECT_EQ(error("ul-lr", {"RGB", 8, 8}, "mixed", false), "");
  EXPECT_THAT(error("180", {"NV12", 8, 10}, "interleaved", false),
              HasSubstr("put cudavideodeinterlace first"));
  EXPECT_EQ(error("horiz", {"NV12", 8, 10}, "interleaved", false), "");
  EXPECT_EQ(error("vert", {"NV12", 8, 12}, "interleaved", false), "");
}

}  // namespace
}  // namespace test::flip_test
