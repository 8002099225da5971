// What a viewer sees of a stream with an image-orientation tag: its pixels, turned as the tag says.
#include <gmock/gmock.h>

#include "tests/support/backends.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/tags.hpp"

namespace test::upright_test {
namespace {

class Upright : public BackendTest {
 protected:
  static Image pass_tagged(const Harness& harness, const Image& in, const char* tag) {
    harness.set_input(in.spec);
    send_orientation(harness, tag);
    return harness.pass(in);
  }

  static Image as_shown(const Image& stored, const std::string& tag) {
    const auto* known = std::ranges::find_if(kTaggedDirections,
                                             [&](const auto& each) { return each.first == tag; });
    return reference::flip(stored, known->second);
  }

  /// For formats with no subsampling.
  static Image part_of(const Image& whole, int left, int top, int width, int height) {
    Image part({whole.spec.format, width, height});
    for (std::size_t index = 0; index < part.components.size(); ++index) {
      for (int at = 0; at < width * height; ++at) {
        part.components[index].words[at] =
            whole.components[index].at(left + (at % width), top + (at / width));
      }
    }
    return part;
  }

  Random random_{211};
};
FOR_EACH_BACKEND(Upright);

TEST_P(Upright, TheConverterStandsItUprightAndThenCropsTheSidesThatAViewerSees) {
  const Image in = Image::noise({"RGB", 40, 22}, random_);
  for (const auto& [tag, direction] : kTaggedDirections) {
    const Image upright = reference::flip(in, direction);
    const Harness plain(with_backend("cudavideoconvert"));
    EXPECT_EQ(difference(pass_tagged(plain, in, tag), upright), "") << tag;
    EXPECT_EQ(orientation_downstream(plain), "rotate-0");

    const Harness cropping(with_backend("cudavideoconvert left=1 right=2 top=3 bottom=5"));
    EXPECT_EQ(difference(pass_tagged(cropping, in, tag),
                         part_of(upright, 1, 3, upright.spec.width - 3, upright.spec.height - 8)),
              "")
        << tag;
  }
}

TEST_P(Upright, ACropMayFitOnlyThePictureThatTheTagWillMake) {
  const Image in = Image::noise({"RGB", 40, 10}, random_);
  const Harness tagged(with_backend("cudavideoconvert top=30"));
  EXPECT_EQ(difference(pass_tagged(tagged, in, "rotate-90"),
                       part_of(reference::flip(in, "90r"), 0, 30, 10, 10)),
            "");
  EXPECT_EQ(tagged.error_text(), "");

  const Harness untagged(with_backend("cudavideoconvert top=30"));
  untagged.set_input(in.spec);
  EXPECT_NE(untagged.push(make_buffer(in)), GST_FLOW_OK);
  EXPECT_THAT(untagged.error_text(), testing::HasSubstr("leaves nothing of a 40x10 frame"));
}

TEST_P(Upright, APortraitInALandscapesSizeKeepsSquarePixelsAndGetsBorders) {
  const Image in = Image::noise({"GRAY8", 18, 12}, random_);
  const Harness harness(with_backend("cudavideoconvert"), "video/x-raw,width=32,height=18");
  const Image out = pass_tagged(harness, in, "rotate-90");
  EXPECT_EQ(harness.output_field("pixel-aspect-ratio"), "1/1");
  EXPECT_EQ(difference(part_of(out, 10, 0, 12, 18), reference::flip(in, "90r")), "");
  for (const int left : {0, 22}) {
    EXPECT_THAT(part_of(out, left, 0, 10, 18).components[0].words, testing::Each(0));
  }

  static_cast<void>(pass_tagged(harness, in, "rotate-180"));
  EXPECT_EQ(harness.output_field("pixel-aspect-ratio"), "27/32");
}

TEST_P(Upright, AFixedTurnIsDoneToThePictureAsItIsShown) {
  const Image in = Image::noise({"RGB", 6, 4}, random_);
  std::vector<std::pair<std::string, std::string>> turns{{"cudavflip", "vert"}};
  for (const std::string direction : reference::kDirections) {
    turns.emplace_back("cudaflip video-direction=" + direction, direction);
    turns.emplace_back("cudavideoconvert video-direction=" + direction, direction);
  }
  for (const auto& [line, direction] : turns) {
    const Harness harness(with_backend(line));
    for (const auto& [tag, unused] : kTaggedDirections) {
      const Image out = pass_tagged(harness, in, tag);
      EXPECT_EQ(difference(out, reference::flip(in, direction)), "") << line << ' ' << tag;
      EXPECT_EQ(difference(as_shown(out, orientation_downstream(harness)),
                           reference::flip(as_shown(in, tag), direction)),
                "")
          << line << ' ' << tag;
    }
  }
}

TEST_P(Upright, TheTagFollowsANewDirectionWhilePlaying) {
  const Image in({"RGB", 6, 4});
  const Harness harness(with_backend("cudaflip"));
  static_cast<void>(pass_tagged(harness, in, "rotate-90"));
  for (const auto& [direction, tag] : {std::pair{"vert", "rotate-270"},
                                       {"auto", "rotate-0"},
                                       {"horiz", "rotate-270"},
                                       {"180", "rotate-90"}}) {
    harness.set("cudaflip", "video-direction", direction);
    static_cast<void>(harness.pass(in));
    EXPECT_EQ(orientation_downstream(harness), tag) << direction;
  }
}

TEST_P(Upright, ATagThatComesBeforeTheCapsIsUsedUpToo) {
  const Image in = Image::noise({"RGB", 6, 4}, random_);
  for (const char* line : {"cudavideoconvert", "cudaflip video-direction=auto"}) {
    const Harness harness(with_backend(line));
    send_orientation(harness, "rotate-90");
    EXPECT_EQ(difference(harness.pass(in), reference::flip(in, "90r")), "") << line;
    EXPECT_EQ(orientation_downstream(harness), "rotate-0") << line;
  }
}

TEST_P(Upright, AMuxerIsNeverToldTheSizeFromBeforeADecodersTag) {
  for (const char* chain : {"cudavideoconvert", "cudavideoconvert ! cudavideoconvert",
                            "cudavflip ! cudaflip video-direction=auto ! cudavideoconvert"}) {
    Pipeline pipeline(with_backend(
        "videotestsrc num-buffers=2 ! video/x-raw,format=I420,width=64,height=32 ! jpegenc ! "
        "taginject tags=image-orientation=rotate-90 ! jpegdec ! " +
        std::string(chain) +
        " ! video/x-raw,format=UYVY ! tee name=t ! queue ! appsink sync=false t. ! queue ! "
        "mux.video_0 qtmux name=mux ! fakesink"));
    const std::vector<Sample> samples = pipeline.collect();
    ASSERT_EQ(samples.size(), 2U) << chain;
    EXPECT_EQ(read_sample(samples[0].get()).spec.height, 64) << chain;
    EXPECT_TRUE(pipeline.wait_for_end());
    EXPECT_EQ(pipeline.error_text(), "") << chain;
  }
}

TEST_P(Upright, APhoneThatIsTurnedDoesNotEndItsRecording) {
  const Image in = Image::noise({"GRAY8", 32, 32}, random_);
  const Image wide = part_of(in, 0, 0, 32, 16);
  for (const std::string end : {"mux.video_0 matroskamux name=mux", "pngenc ! qtmux", "identity"}) {
    Pipeline pipeline(with_backend(
        "appsrc format=time ! identity name=phone ! cudavideoconvert ! tee name=t ! appsink "
        "async=false sync=false t. ! " +
        end + " ! fakesink async=false"));
    GstAppSrc* source = GST_APP_SRC(pipeline.element("appsrc"));
    gst_app_src_set_caps(source, parse_caps(wide.spec.caps()).get());
    ASSERT_TRUE(pipeline.play());
    GstClockTime time = 0;
    const auto next_frame = [&] {
      Buffer buffer = make_buffer(wide);
      GST_BUFFER_PTS(buffer.get()) = time += GST_SECOND;
      gst_app_src_push_buffer(source, buffer.release());
      const Sample sample = pipeline.pull();
      return sample ? read_sample(sample.get()) : in;
    };
    const auto turn_to = [&](const char* tag) {
      gst_pad_push_event(pad_of(pipeline.element("phone"), "src").get(), orientation_event(tag));
    };
    ASSERT_EQ(difference(next_frame(), wide), "") << end;

    turn_to("rotate-90");
    const Image portrait = reference::flip(wide, "90r");
    const Harness bordering(with_backend("cudavideoconvert"),
                            "video/x-raw,width=32,height=16,pixel-aspect-ratio=1/1");
    EXPECT_EQ(difference(next_frame(), end == "identity" ? portrait : bordering.pass(portrait), 1),
              "")
        << end;

    turn_to("rotate-180");
    EXPECT_EQ(difference(next_frame(), reference::flip(wide, "180")), "") << end;
    gst_app_src_end_of_stream(source);
    EXPECT_TRUE(pipeline.wait_for_end());
    EXPECT_EQ(pipeline.error_text(), "") << end;
  }
}

TEST_P(Upright, ATagThatIsInjectedAfterTheCapsChangesTheSizeIfTheMuxerAllows) {
  for (const auto& [end, height] :
       {std::pair{"matroskamux", 64}, {"jpegenc ! qtmux", 64}, {"qtmux", 32}}) {
    Pipeline pipeline(with_backend(
        "videotestsrc num-buffers=2 ! video/x-raw,format=UYVY,width=64,height=32 ! taginject "
        "tags=image-orientation=rotate-90 ! cudavideoconvert ! tee name=t ! queue ! appsink "
        "sync=false t. ! queue ! " +
        std::string(end) + " ! fakesink"));
    const std::vector<Sample> samples = pipeline.collect();
    ASSERT_EQ(samples.size(), 2U) << end;
    EXPECT_EQ(read_sample(samples[0].get()).spec.height, height) << end;
    EXPECT_TRUE(pipeline.wait_for_end());
    EXPECT_EQ(pipeline.error_text(), "") << end;
  }
}

TEST_P(Upright, TheConverterLeavesFieldsThatWouldGoOnTheirSideToWhatFollowsADeinterlacer) {
  const Image in = Image::noise({"Y444", 8, 4}, random_);
  const Harness harness(with_backend("cudavideoconvert"));
  harness.set_input(in.spec.caps() + ",interlace-mode=interleaved");
  send_orientation(harness, "rotate-90");
  EXPECT_EQ(difference(harness.read(harness.pass(make_buffer(in))), in), "");
  EXPECT_EQ(orientation_downstream(harness), "rotate-90");

  harness.set_input(in.spec);
  EXPECT_EQ(difference(harness.pass(in), reference::flip(in, "90r")), "");
  EXPECT_EQ(orientation_downstream(harness), "rotate-0");
}

}  // namespace
}  // namespace test::upright_test
