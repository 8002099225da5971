// With its defaults, cudablur leaves no face to be seen.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/filter_test.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/reference_blur.hpp"
#include "tests/support/reference_demosaic.hpp"
#include "tests/support/regions.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::hiding_test {
namespace {

using reference::BlurOptions;
using reference::Box;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr GstClockTime kNoTime = GST_CLOCK_TIME_NONE;
constexpr const char* kFilling = "cudablur mode=fill region=inside margin=0 ";

auto one_that_says(const char* text) {
  return ElementsAre(Field(&Message::text, HasSubstr(text)));
}

class Hiding : public FilterTest {
 protected:
  [[nodiscard]] Buffer frame(const Boxes& boxes, GstClockTime time = kNoTime) const {
    Buffer buffer = make_buffer(in_);
    GST_BUFFER_PTS(buffer.get()) = time;
    add_regions(buffer.get(), boxes);
    return buffer;
  }

  [[nodiscard]] std::string unless(const Harness& harness, Buffer buffer,
                                   const BlurOptions& options) const {
    return difference(harness.read(harness.pass(std::move(buffer))), blur(in_, options), 1);
  }

  [[nodiscard]] std::string unless(const std::string& line, const Boxes& detected,
                                   const BlurOptions& options) const {
    const Harness harness(with_backend(line));
    harness.set_input(in_.spec);
    return unless(harness, frame(detected), options);
  }

  [[nodiscard]] std::string unless_filled(const Harness& harness, Buffer buffer,
                                          const Boxes& boxes) const {
    return unless(harness, std::move(buffer), {.mode = "fill", .region = "inside", .boxes = boxes});
  }

  Image in_ = noise({"GRAY8", 96, 64});
};
FOR_EACH_BACKEND(Hiding);

TEST_P(Hiding, InsideItsStrengthIsAQuarterOfTheLongestSideBeforeTheMargin) {
  const Boxes detected{{10, 10, 20, 50}, {70, 5, 7, 7}};
  const Boxes grown{{7, 2, 26, 66}, {68, 3, 11, 11}};
  EXPECT_EQ(unless("cudablur region=inside", detected,
                   {.sigma = 12.5, .region = "inside", .boxes = grown}),
            "");
  EXPECT_EQ(unless("cudablur region=inside mode=pixelate", detected,
                   {.mode = "pixelate", .block_size = 14, .region = "inside", .boxes = grown}),
            "");
  EXPECT_EQ(unless("cudablur region=inside mode=sharpen", detected,
                   {.mode = "sharpen", .region = "inside", .boxes = grown}),
            "");
  EXPECT_EQ(unless("cudablur region=inside", {detected[1]},
                   {.sigma = 8, .region = "inside", .boxes = {grown[1]}}),
            "");
}

TEST_P(Hiding, OutsideItGoesByThePictureAndBoxesHaveNoMargin) {
  const Boxes boxes{{2, 3, 20, 50}};
  EXPECT_EQ(
      unless("cudablur region=outside", boxes, {.sigma = 8, .region = "outside", .boxes = boxes}),
      "");
  in_ = noise({"GRAY8", 30, 400});
  EXPECT_EQ(unless("cudablur region=outside", boxes,
                   {.sigma = 12.5, .region = "outside", .boxes = boxes}),
            "");
  EXPECT_EQ(unless("cudablur region=outside mode=pixelate", boxes,
                   {.mode = "pixelate", .block_size = 14, .region = "outside", .boxes = boxes}),
            "");
}

TEST_P(Hiding, AMarginIsRoundedOutwardAndIsNotForFixedBoxes) {
  EXPECT_EQ(
      unless("cudablur mode=fill margin=0.1 boxes=70,40,20,20", {{10, 10, 30, 31}},
             {.mode = "fill", .region = "inside", .boxes = {{7, 6, 36, 39}, {70, 40, 20, 20}}}),
      "");
  EXPECT_EQ(unless("cudablur mode=fill region=inside margin=1e300", {{10, 10, 1, 1}}, {"fill"}),
            "");
}

TEST_P(Hiding, BoxesOrATypeMeanInside) {
  EXPECT_EQ(unless("cudablur boxes=5,5,40,20", {},
                   {.sigma = 10, .region = "inside", .boxes = {{5, 5, 40, 20}}}),
            "");
  EXPECT_EQ(unless("cudablur roi-type=face", {{20, 20, 20, 20}},
                   {.sigma = 8, .region = "inside", .boxes = {{17, 17, 26, 26}}}),
            "");
  EXPECT_EQ(unless("cudablur region=all boxes=5,5,40,20", {}, {}), "");
}

TEST_P(Hiding, LetterCaseDoesNotCountInALabel) {
  const Harness harness(with_backend(std::string(kFilling) + "roi-type=Tête"));
  harness.set_input(in_.spec);
  for (const auto detect : detectors()) {
    Buffer buffer = frame({});
    detect(buffer.get(), {{1, 1, 5, 5}}, "tÊTE");
    detect(buffer.get(), {{11, 1, 5, 5}}, "têtes");
    detect(buffer.get(), {{21, 1, 5, 5}}, "\xff");
    EXPECT_EQ(unless_filled(harness, std::move(buffer), {{1, 1, 5, 5}}), "");
  }
}

TEST_P(Hiding, ALightBlurOfFramesWithBoxesIsWarnedOfOnce) {
  const auto warnings = [&](const char* line, const Boxes& boxes) {
    const Harness harness(with_backend(line));
    harness.set_input(in_.spec);
    std::ignore = harness.pass(frame(boxes));
    std::ignore = harness.pass(frame(boxes));
    return harness.warnings();
  };
  const Boxes face{{5, 5, 20, 20}};
  EXPECT_THAT(warnings("cudablur", face), one_that_says("region=inside"));
  EXPECT_THAT(warnings("cudablur mode=pixelate", face), one_that_says("region=inside"));
  EXPECT_THAT(warnings("cudablur", {}), IsEmpty());
  for (const char* line : {"cudablur region=all", "cudablur sigma=3", "cudablur mode=sharpen"}) {
    EXPECT_THAT(warnings(line, face), IsEmpty()) << line;
  }
}

TEST_P(Hiding, AStreamThatEndsWithNothingHiddenIsWarnedOf) {
  const auto warnings = [&](const char* line, const Boxes& boxes) {
    const Harness harness(with_backend(line));
    harness.set_input(in_.spec);
    std::ignore = harness.pass(frame(boxes));
    std::ignore = harness.pass(frame({}));
    EXPECT_THAT(harness.warnings(), IsEmpty());
    gst_harness_push_event(harness.get(), gst_event_new_eos());
    return harness.warnings();
  };
  const auto says_so = one_that_says("nothing was hidden");
  EXPECT_THAT(warnings("cudablur region=inside", {}), says_so);
  EXPECT_THAT(warnings("cudablur roi-type=car", {{5, 5, 20, 20}}), says_so);
  EXPECT_THAT(warnings("cudablur boxes=500,0,10,10", {}), says_so);
  EXPECT_THAT(warnings("cudablur region=inside", {{5, 5, 20, 20}}), IsEmpty());
  EXPECT_THAT(warnings("cudablur region=outside", {}), IsEmpty());
}

constexpr Box kFirst{4, 4, 10, 10};
constexpr Box kSecond{40, 30, 12, 9};

TEST_P(Hiding, ABoxIsHeldForHalfASecond) {
  const Harness harness(with_backend(kFilling));
  harness.set_input(in_.spec);
  EXPECT_EQ(unless_filled(harness, frame({kFirst}, 0), {kFirst}), "");
  EXPECT_EQ(unless_filled(harness, frame({kSecond}, 300 * GST_MSECOND), {kFirst, kSecond}), "");
  EXPECT_EQ(unless_filled(harness, frame({}, 500 * GST_MSECOND), {kFirst, kSecond}), "");
  EXPECT_EQ(unless_filled(harness, frame({}, 501 * GST_MSECOND), {kSecond}), "");
  EXPECT_EQ(unless_filled(harness, frame({}, 801 * GST_MSECOND), {}), "");
}

TEST_P(Hiding, AHeldBoxCountsTowardsTheStrength) {
  const Harness harness(with_backend("cudablur region=inside margin=0"));
  harness.set_input(in_.spec);
  const Box large{30, 2, 60, 20};
  std::ignore = harness.pass(frame({large}, 0));
  EXPECT_EQ(unless(harness, frame({kFirst}, 1),
                   {.sigma = 15, .region = "inside", .boxes = {large, kFirst}}),
            "");
  EXPECT_EQ(unless(harness, frame({kFirst}, GST_SECOND),
                   {.sigma = 8, .region = "inside", .boxes = {kFirst}}),
            "");
}

TEST_P(Hiding, NothingIsHeldWithoutATimeWithHold0OrOutside) {
  const auto unless_forgotten = [&](const std::string& line, GstClockTime time,
                                    const char* region) {
    const Harness harness(with_backend(line));
    harness.set_input(in_.spec);
    std::ignore = harness.pass(frame({kFirst}, time));
    return unless(harness, frame({}, time), {.mode = "fill", .region = region});
  };
  EXPECT_EQ(unless_forgotten(kFilling, kNoTime, "inside"), "");
  EXPECT_EQ(unless_forgotten(std::string(kFilling) + "hold=0", 0, "inside"), "");
  EXPECT_EQ(unless_forgotten("cudablur mode=fill region=outside", 0, "outside"), "");
}

void push_segment(const Harness& harness, double rate = 1) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.rate = rate;
  segment.stop = 10 * GST_SECOND;
  gst_harness_push_event(harness.get(), gst_event_new_segment(&segment));
}

TEST_P(Hiding, AFlushANewStreamOrANewSizeEndsTheHold) {
  const Harness harness(with_backend(kFilling));
  harness.set_input(in_.spec);
  std::ignore = harness.pass(frame({kFirst}, 0));
  gst_harness_push_event(harness.get(), gst_event_new_flush_start());
  gst_harness_push_event(harness.get(), gst_event_new_flush_stop(TRUE));
  push_segment(harness);
  EXPECT_EQ(unless_filled(harness, frame({kSecond}, 1), {kSecond}), "");
  gst_harness_push_event(harness.get(), gst_event_new_stream_start("another"));
  EXPECT_EQ(unless_filled(harness, frame({kFirst}, 2), {kFirst}), "");
  gst_harness_push_event(harness.get(), gst_event_new_stream_start("another"));  // The same one.
  in_ = noise({"RGB", 96, 64});
  harness.set_input(in_.spec);
  EXPECT_EQ(unless_filled(harness, frame({}, 3), {kFirst}), "");
  in_ = noise({"RGB", 96, 60});
  harness.set_input(in_.spec);
  EXPECT_EQ(unless_filled(harness, frame({}, 4), {}), "");
}

TEST_P(Hiding, TheHoldEndsWhenFramesRunBackwardsToo) {
  // At a rate of 1, it is only the timestamps that do.
  for (const double rate : {-1.0, 1.0}) {
    const Harness harness(with_backend(kFilling));
    harness.set_input(in_.spec);
    push_segment(harness, rate);
    std::ignore = harness.pass(frame({kFirst}, 9000 * GST_MSECOND));
    EXPECT_EQ(unless_filled(harness, frame({}, 8600 * GST_MSECOND), {kFirst}), "") << rate;
    EXPECT_EQ(unless_filled(harness, frame({}, 8400 * GST_MSECOND), {}), "") << rate;
  }
}

TEST_P(Hiding, TheBoxesOfAFrameThatCameTooLateAreHeld) {
  const Harness harness(with_backend(kFilling));
  harness.set_input(in_.spec);
  std::ignore = harness.pass(frame({}, 0));
  gst_harness_push_upstream_event(
      harness.get(), gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 1, 0, 200 * GST_MSECOND));
  EXPECT_EQ(harness.push(frame({kFirst}, 100 * GST_MSECOND)), GST_FLOW_OK);
  ASSERT_EQ(gst_harness_buffers_in_queue(harness.get()), 0U);
  EXPECT_EQ(unless_filled(harness, frame({}, 600 * GST_MSECOND), {kFirst}), "");
  EXPECT_EQ(unless_filled(harness, frame({}, 601 * GST_MSECOND), {}), "");
}

TEST_P(Hiding, MoreBoxesThanCanBeHeldApartStayHidden) {
  in_ = Image({"GRAY8", 600, 560});
  const Harness harness(with_backend(std::string(kFilling) + "color=0xffffff"));
  harness.set_input(in_.spec);
  Boxes all;
  for (int number = 0; number < 18; ++number) {
    Boxes dots;
    for (int dot = 4000 * number; dot < 4000 * (number + 1); ++dot) {
      dots.push_back({2 * (dot % 300), 2 * (dot / 300), 1, 1});
    }
    all.insert(all.end(), dots.begin(), dots.end());
    std::ignore = harness.pass(frame(dots, number));
  }
  const Component out = harness.read(harness.pass(frame({}, 18))).components[0];
  EXPECT_TRUE(std::ranges::all_of(all, [&](const Box& dot) {
    return out.at(static_cast<int>(dot.x), static_cast<int>(dot.y)) == 255;
  }));
  EXPECT_EQ(out.at(300, 500), 0);
  EXPECT_THAT(harness.warnings(), IsEmpty());
}

TEST_P(Hiding, AFrameWithTooManyBoxesIsNotBlurredLightly) {
  EXPECT_EQ(unless("cudablur region=inside", Boxes(4097, kFirst), {.sigma = 8}), "");
}

/// No byte of the output may depend on what is in the box.
class HidingAfterOurElements : public FilterTest {
 protected:
  void check(const std::string& upstream, const Stream& stream, const Box& face,
             const Decorate& decorate = {}, const Spec* whole = nullptr) {
    SCOPED_TRACE(stream.caps() + " ! " + upstream + " with a box at " + std::to_string(face.x) +
                 ',' + std::to_string(face.y));
    const Image one = noise(whole != nullptr ? *whole : stream.spec);
    Image other = one;
    for (int index = 0; index < std::min(one.spec.components(), 3); ++index) {
      const Component mask = reference::region_of(
          one.spec, index, {.region = "inside", .boxes = {face}, .interlaced = stream.interlaced});
      for (std::size_t at = 0; at < mask.words.size(); ++at) {
        other.components[index].words[at] ^= mask.words[at] * 0xc0;
      }
    }
    const Harness harness(with_backend(upstream + " ! " + kFilling));
    harness.set_input(stream.caps());
    for (const auto detect : detectors()) {
      const auto hide = [&](const Image& in) {
        Buffer buffer = make_buffer(in, Layout::usual(in.spec));
        detect(buffer.get(), {face}, "face");
        if (decorate) {
          decorate(buffer.get());
        }
        return harness.read(harness.pass(std::move(buffer)));
      };
      const Image out = hide(one);
      EXPECT_EQ(difference(hide(other), out), "");
      EXPECT_FALSE(is_flat(out.components[0])) << "All is hidden";
    }
  }

  Box any_face() {
    return {pick(random_, -4, 56), pick(random_, -4, 40), pick(random_, 5, 14),
            pick(random_, 5, 12)};
  }
};
FOR_EACH_BACKEND(HidingAfterOurElements);

TEST_P(HidingAfterOurElements, NothingShowsAfterAnyOfThem) {
  const ScratchDirectory files;
  const std::string swap = files.write(
      "swap.cube", "LUT_3D_SIZE 2\n0 0 0\n0 1 0\n0 0 1\n0 1 1\n1 0 0\n1 1 0\n1 0 1\n1 1 1\n");
  std::vector<std::string> upstreams{"cudavflip",
                                     "cudalut location=" + swap,
                                     "cudagray",
                                     "cudainvert",
                                     "cudabalance hue=0.3 gamma=1.4",
                                     "cudablur mode=sharpen sigma=1.5",
                                     "cudablur mode=pixelate block-size=6",
                                     "cudavideoconvert left=13 top=9 right=3 bottom=2"};
  if (on_device()) {
    upstreams.emplace_back("cudakernel output-width=150 output-height=70");
  }
  for (const std::string direction : reference::kDirections) {
    upstreams.push_back("cudaflip video-direction=" + direction);
  }
  for (const std::string& upstream : upstreams) {
    for (const Spec& spec :
         {Spec{"RGB", 64, 48}, Spec{"NV12", 64, 48}, Spec{"I420", 63, 47}, Spec{"YUY2", 64, 48}}) {
      check(upstream, {spec}, any_face());
    }
  }
}

TEST_P(HidingAfterOurElements, NothingShowsAfterALens) {
  for (const std::string model :
       {"distortion=\"-0.1,0.02,0.002,0\" zoom=0.8", "distortion=\"0.5,0,0,0\" zoom=1.5",
        "distortion=\"-0.4,0,0,0\" zoom=0.5", "model=fisheye zoom=0.5"}) {
    for (const Spec& spec : {Spec{"RGB", 64, 48}, Spec{"NV12", 64, 48}, Spec{"I420", 63, 47}}) {
      for (const Box& face : {Box{-1, 36, 9, 9}, Box{6, 25, 7, 5}, any_face(), any_face()}) {
        check("cudalens intrinsics=\"52,50,30.7,24.2\" " + model, {spec}, face);
      }
    }
  }
}

TEST_P(HidingAfterOurElements, NothingShowsAfterRandomConversions) {
  const std::array formats{"RGB", "NV12", "I420", "YUY2", "Y444"};
  for (int round = 0; round < 60; ++round) {
    Stream stream = any_stream(pick_from(random_, formats), 64, 48);
    stream.interlaced = round % 4 == 0;
    const auto number = [&](int low, int high) { return std::to_string(pick(random_, low, high)); };
    std::string line = "cudavideoconvert left=" + number(0, 5);
    line += " top=" + number(0, 5);
    line += " method=";
    line += pick_from(random_, std::array{"nearest", "area", "bilinear", "bicubic", "lanczos"});
    line += " video-direction=";
    line += stream.interlaced ? "180" : pick_from(random_, reference::kDirections);
    line += " ! video/x-raw,format=";
    line += pick_from(random_, formats);
    if (round % 3 != 0) {
      line += ",pixel-aspect-ratio=1/1,width=" + number(40, 200);
      line += ",height=" + std::to_string(4 * pick(random_, 10, 40));
    }
    check(line, stream, any_face());
  }
}

TEST_P(HidingAfterOurElements, NorWhereACropLeavesOnlyTheSpreadOfABox) {
  check(
      "cudavideoconvert method=lanczos ! video/x-raw,width=256,height=192 ! queue ! "
      "cudavideoconvert left=81",
      {{"RGB", 64, 48}}, {10, 10, 10, 10});
}

TEST_P(HidingAfterOurElements, NorThroughACropMetaThatSplitsChromaBlocks) {
  const Spec whole{"NV12", 80, 60};
  const auto crop = [](GstBuffer* buffer) {
    GstVideoCropMeta* meta = gst_buffer_add_video_crop_meta(buffer);
    std::tie(meta->x, meta->y, meta->width, meta->height) = std::tuple(5, 3, 64, 48);
  };
  for (const char* upstream : {"identity", "cudavflip"}) {
    check(upstream, {{"NV12", 64, 48}}, {20, 20, 9, 9}, crop, &whole);
  }
}

TEST_P(HidingAfterOurElements, NorAfterDemosaicing) {
  reference::Mosaic mosaic{"rggb"};
  mosaic.fill_with_noise(32, 24, random_);
  const Harness harness(with_backend(std::string("cudademosaic ! ") + kFilling));
  harness.set_input(mosaic.caps());
  for (const auto detect : detectors()) {
    const auto hide = [&](int level) {
      mosaic.samples.at(11, 9) = mosaic.samples.at(12, 10) = level;
      Buffer buffer = make_buffer(mosaic.bytes(mosaic.usual_stride()));
      detect(buffer.get(), {{11, 9, 2, 2}}, "face");
      return harness.read(harness.pass(std::move(buffer)));
    };
    const Image dark = hide(0);
    EXPECT_EQ(difference(hide(255), dark), "");
    EXPECT_FALSE(is_flat(dark.components[0]));
  }
}

TEST_P(HidingAfterOurElements, AnExactTurnHidesNoMoreThanTheBox) {
  const Image in = noise({"NV12", 64, 48});
  const Harness harness(with_backend(std::string("cudavflip ! cudavflip ! ") + kFilling));
  harness.set_input(in.spec);
  Buffer buffer = make_buffer(in);
  add_regions(buffer.get(), {{9, 7, 21, 15}});
  EXPECT_EQ(
      difference(
          harness.read(harness.pass(std::move(buffer))),
          reference::blur(in, {.mode = "fill", .region = "inside", .boxes = {{9, 7, 21, 15}}}), 1),
      "");
}

/// An oval with two eyes, a nose and a mouth is enough for OpenCV.
Image drawn_face(int scale) {
  Image image({"RGB", 320 * scale, 240 * scale});
  for (int y = 0; y < image.spec.height; ++y) {
    for (int x = 0; x < image.spec.width; ++x) {
      const auto spot = [&](int aside, int row, double width, double height) {
        const double across = std::abs((1.0 * x / scale) - 160) - aside;
        const double beyond = std::hypot(across / width, ((1.0 * y / scale) - row) / height) - 1;
        return std::clamp(0.5 - (beyond * std::min(width, height) / 8), 0.0, 1.0);
      };
      const double level = 90 + (130 * spot(0, 120, 55, 72)) - (150 * spot(22, 102, 13, 7)) -
                           (60 * spot(0, 134, 9, 4)) - (120 * spot(0, 156, 22, 5));
      for (Component& component : image.components) {
        component.at(x, y) = static_cast<int>(level);
      }
    }
  }
  return image;
}

class HidingFromADetector : public BackendTest {};
FOR_BACKENDS(HidingFromADetector, "cpu", "cuda");

TEST_P(HidingFromADetector, ItNoLongerFindsTheFace) {
  if (!has_element("facedetect")) {
    GTEST_SKIP() << "needs facedetect";
  }
  const std::string detector = "facedetect display=false";
  const auto finds_a_face = [&](const Image& image) {
    const Harness harness(detector);
    harness.set_input(image.spec);
    const Buffer out = harness.pass(make_buffer(image));
    return gst_buffer_get_video_region_of_interest_meta(out.get()) != nullptr;
  };
  const auto after = [&](const std::string& properties, const Image& image) {
    return Harness(with_backend(detector + " ! cudablur region=inside " + properties)).pass(image);
  };
  for (const int scale : {1, 2}) {
    const Image face = drawn_face(scale);
    ASSERT_TRUE(finds_a_face(after("sigma=1.2", face)));
    for (const std::string mode : {"gaussian", "pixelate", "fill"}) {
      EXPECT_FALSE(finds_a_face(after("mode=" + mode, face))) << mode << " at a scale of " << scale;
    }
  }
}

}  // namespace
}  // namespace test::hiding_test
