// What cudavideoconvert negotiates. No backend has a say in that, so these run on the CPU.
#include <gmock/gmock.h>

#include "tests/support/backends.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/reference.hpp"

namespace test::convert_caps_test {
namespace {

constexpr const char* kElement = "cudavideoconvert";

class ConvertCaps : public BackendTest {
 protected:
  static std::string converting(const std::string& properties = "") {
    return kElement + (' ' + properties);
  }

  /// The output's caps for one frame with these further fields.
  static Owned<GstCaps> output_of(const std::string& chain, const Spec& spec,
                                  const std::string& fields, const std::string& wanted) {
    const Harness harness(with_backend(chain), wanted);
    harness.set_input(spec.caps() + fields);
    Buffer frame(gst_buffer_new_allocate(nullptr, spec.info().size, nullptr));
    gst_buffer_memset(frame.get(), 0, 0, spec.info().size);
    static_cast<void>(harness.pass(std::move(frame)));
    return harness.output_caps();
  }

  /// Such as "64x48 1/1".
  static std::string shape_of(const Owned<GstCaps>& caps) {
    const std::string ratio = field_of(caps.get(), "pixel-aspect-ratio");
    return field_of(caps.get(), "width") + 'x' + field_of(caps.get(), "height") + ' ' +
           (ratio.empty() ? "1/1" : ratio);
  }

  static GstVideoColorimetry colorimetry_of(const Owned<GstCaps>& caps) {
    GstVideoColorimetry stated{};
    gst_video_colorimetry_from_string(
        &stated, gst_structure_get_string(gst_caps_get_structure(caps.get(), 0), "colorimetry"));
    return stated;
  }

  /// What the output's caps state, such as "limited bt709 mpeg2". Only YUV gets the last two.
  static std::string colour(const Spec& spec, const std::string& fields, const std::string& wanted,
                            const std::string& properties = "") {
    const Owned<GstCaps> caps =
        output_of(converting(properties), spec, fields, "video/x-raw" + wanted);
    const GstVideoColorimetry stated = colorimetry_of(caps);
    std::string text = std::array{"unstated", "full", "limited"}.at(stated.range);
    if (spec_of(caps.get()).is_yuv()) {
      const std::array matrices{"unstated", "rgb", "fcc", "bt709", "bt601", "smpte240m", "bt2020"};
      text = text + ' ' + matrices.at(stated.matrix) + ' ' + field_of(caps.get(), "chroma-site");
    }
    return text;
  }

  Random random_{59};
};
FOR_BACKENDS(ConvertCaps, "cpu");

TEST_P(ConvertCaps, BothPadsTakeTheFlipsFormatsAndSevenMore) {
  std::vector<std::string> formats = template_formats("cudaflip");
  formats.insert(formats.end(), {"Y41B", "A444_10LE", "Y210", "Y410", "v210", "RGB15", "RGB16"});
  EXPECT_THAT(template_formats(kElement), testing::UnorderedElementsAreArray(formats));

  const Harness harness(with_backend(kElement), Spec{"RGB", 8, 8}.caps());
  for (const std::string& format : formats) {
    EXPECT_TRUE(gst_pad_peer_query_accept_caps(harness.get()->srcpad,
                                               parse_caps(Spec{format, 33, 5}.caps()).get()))
        << format;
  }
}

TEST_P(ConvertCaps, PropertiesHaveTheirDefaultsAndNumbersAreControllable) {
  const Harness harness(with_backend(kElement));
  GObject* element = G_OBJECT(harness.element(kElement));
  EXPECT_TRUE(GST_IS_VIDEO_DIRECTION(element));
  for (const auto& [name, usual] : {std::pair{"left", "0"},
                                    {"right", "0"},
                                    {"top", "0"},
                                    {"bottom", "0"},
                                    {"video-direction", "auto"},
                                    {"method", "bicubic"},
                                    {"add-borders", "true"},
                                    {"border-color", "4278190080"}}) {
    const GParamSpec* property = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name);
    ASSERT_NE(property, nullptr) << name;
    GValue value = G_VALUE_INIT;
    g_object_get_property(element, name, &value);
    EXPECT_STREQ(Owned<gchar>(gst_value_serialize(&value)).get(), usual) << name;
    g_value_unset(&value);
    if (g_ascii_isdigit(*usual)) {
      EXPECT_NE(property->flags & GST_PARAM_CONTROLLABLE, 0) << name;
    }
  }
}

TEST_P(ConvertCaps, LeftFreeTheyAreTheInputsCroppedAndTurned) {
  const std::string fields =
      ",pixel-aspect-ratio=10/11,colorimetry=bt2020,chroma-site=jpeg,interlace-mode=progressive";
  for (const auto& [properties, shape] :
       {std::pair{"", "64x48 10/11"},
        {"left=3 right=4 top=1", "57x47 10/11"},
        {"video-direction=180", "64x48 10/11"},
        {"left=3 right=4 top=1 video-direction=90l", "47x57 11/10"}}) {
    const Owned<GstCaps> caps = output_of(converting(properties), {"NV21", 64, 48}, fields, "");
    EXPECT_EQ(shape_of(caps), shape);
    EXPECT_TRUE(gst_caps_is_subset(
        caps.get(), parse_caps("video/x-raw,format=NV21,framerate=30/1,colorimetry=bt2020,"
                               "chroma-site=jpeg,interlace-mode=progressive")
                        .get()))
        << Owned<gchar>(gst_caps_to_string(caps.get())).get();
  }
}

TEST_P(ConvertCaps, NewCapsStateWhatTheInputsHeightImplied) {
  EXPECT_EQ(colour({"NV12", 16, 720}, "", ",height=360"), "limited bt709 mpeg2");
  EXPECT_EQ(colour({"NV12", 16, 360}, "", ",height=720"), "limited bt601 jpeg");
  EXPECT_EQ(colour({"NV12", 16, 577}, "", "", "top=1"), "limited bt709 mpeg2");
  EXPECT_EQ(colour({"NV12", 720, 16}, "", "", "video-direction=90r"), "limited bt601 jpeg");
  EXPECT_EQ(colour({"YUY2", 16, 576}, "", ",format=I420"), "limited bt601 jpeg");
  EXPECT_EQ(colour({"NV12", 16, 720}, ",colorimetry=(string)1:0:0:0", ",height=360"),
            "full bt709 mpeg2");
  EXPECT_EQ(colour({"NV12", 16, 720}, ",colorimetry=bt601", ",height=360"), "limited bt601 mpeg2");
  EXPECT_EQ(colour({"NV12", 16, 16}, ",chroma-site=mpeg2", ",format=I420"), "limited bt601 mpeg2");
}

TEST_P(ConvertCaps, AFreeRangeIsTheInputsWithinAFamilyAndTheUsualOneAcross) {
  const Spec full{"NV12", 16, 16, Levels::full};
  const Spec limited_gray{"GRAY8", 16, 16, Levels::limited};
  EXPECT_EQ(colour(full, "", ",format=P010_10LE"), "full bt601 jpeg");
  EXPECT_EQ(colour(limited_gray, "", ",format=GRAY16_LE"), "limited");
  EXPECT_EQ(colour(limited_gray, "", ",format=RGB"), "full");
  EXPECT_EQ(colour({"NV12", 16, 16}, "", ",format=GRAY8"), "full");
  EXPECT_EQ(colour({"NV12", 16, 16}, "", ",format=RGB"), "full");
  EXPECT_EQ(colour({"RGB", 16, 16}, "", ",format=GRAY8"), "full");
  EXPECT_EQ(colour({"RGB", 16, 16, Levels::limited}, "", ",format=BGRx"), "limited");
}

TEST_P(ConvertCaps, YuvFromRgbOrGrayGoesByTheOutputsHeight) {
  for (const char* format : {"RGB", "GRAY8"}) {
    EXPECT_EQ(colour({format, 16, 720}, "", ",format=NV12,height=576"), "limited bt601 jpeg");
    EXPECT_EQ(colour({format, 16, 360}, "", ",format=NV12,height=577"), "limited bt709 mpeg2");
  }
}

TEST_P(ConvertCaps, DownstreamPicksTheColourAndGetsTheInputsIfItAllowsThat) {
  const Spec spec{"NV12", 16, 16};
  const std::string fields = ",colorimetry=bt709,chroma-site=mpeg2";
  EXPECT_EQ(colour(spec, fields, ",colorimetry=bt2020"), "limited bt2020 mpeg2");
  EXPECT_EQ(colour(spec, fields, ",chroma-site=jpeg"), "limited bt709 jpeg");
  EXPECT_EQ(colour(spec, fields, ",format=I420,colorimetry={bt601,bt709},chroma-site={jpeg,mpeg2}"),
            "limited bt709 mpeg2");
}

TEST_P(ConvertCaps, TransferAndPrimariesCarryOverToAnotherFamily) {
  const GstVideoColorimetry rgb = colorimetry_of(output_of(
      kElement, {"P010_10LE", 16, 16}, ",colorimetry=bt2100-pq", "video/x-raw,format=RGB10A2_LE"));
  EXPECT_EQ(rgb.matrix, GST_VIDEO_COLOR_MATRIX_RGB);
  EXPECT_EQ(rgb.transfer, GST_VIDEO_TRANSFER_SMPTE2084);
  EXPECT_EQ(rgb.primaries, GST_VIDEO_COLOR_PRIMARIES_BT2020);

  const GstVideoColorimetry yuv = colorimetry_of(
      output_of(kElement, {"RGB", 16, 16}, ",colorimetry=sRGB", "video/x-raw,format=NV12"));
  EXPECT_EQ(yuv.transfer, GST_VIDEO_TRANSFER_SRGB);
  EXPECT_EQ(yuv.primaries, GST_VIDEO_COLOR_PRIMARIES_BT709);
}

TEST_P(ConvertCaps, SitesAndStereoViewsTurnAsInCudaflip) {
  const std::string stereo =
      ",multiview-mode=side-by-side,multiview-flags=(GstVideoMultiviewFlagsSet)0:ffffffff";
  for (const std::string direction : reference::kDirections) {
    for (const char* format : {"I420", "YUY2"}) {
      for (const char* site : {"jpeg", "mpeg2", "v-cosited", "cosited"}) {
        const auto turned = [&](const std::string& element) {
          const Owned<GstCaps> caps =
              output_of(element + " video-direction=" + direction, {format, 16, 8},
                        stereo + ",colorimetry=bt709,chroma-site=" + site, "");
          return std::array{field_of(caps.get(), "chroma-site"),
                            field_of(caps.get(), "multiview-mode"),
                            field_of(caps.get(), "multiview-flags")};
        };
        EXPECT_EQ(turned(kElement), turned("cudaflip"))
            << direction << ' ' << format << ' ' << site;
      }
    }
  }
}

TEST_P(ConvertCaps, WithBothSidesOrThePixelShapeNamedTheRestIsVideoscales) {
  const std::array widths{"", ",width=50", ",width=[10,40]", ",width=[100,200]", ",width={30,90}"};
  const std::array heights{"", ",height=35", ",height=[10,30]", ",height=[16,96,16]"};
  const std::array ratios{"", ",pixel-aspect-ratio=1/1", ",pixel-aspect-ratio=4/3",
                          ",pixel-aspect-ratio=[1/2,9/10]"};
  const std::array in_ratios{"", ",pixel-aspect-ratio=1/1", ",pixel-aspect-ratio=10/11",
                             ",pixel-aspect-ratio=2/1"};
  for (const char* width : widths) {
    for (const char* height : heights) {
      for (const char* ratio : ratios) {
        const std::string wanted = std::string("video/x-raw") + width + height + ratio;
        // There videoscale takes the ratio upside down, and so misses the picture's shape.
        if (ratio == ratios[2] && width != widths[1]) {
          continue;
        }
        if (ratio == ratios[0] && (width != widths[1] || height != heights[1])) {
          continue;
        }
        for (int round = 0; round < 3; ++round) {
          const Spec spec{"GRAY8", pick(random_, 20, 120), pick(random_, 20, 120)};
          const std::string fields = pick_from(random_, in_ratios);
          EXPECT_EQ(shape_of(output_of(kElement, spec, fields, wanted)),
                    shape_of(output_of("videoscale", spec, fields, wanted)))
              << spec << fields << " to " << wanted;
        }
      }
    }
  }
}

TEST_P(ConvertCaps, AFreeSideFollowsInSquarePixels) {
  const auto shape = [](const std::string& wanted, const std::string& fields = "") {
    return shape_of(output_of(kElement, {"GRAY8", 96, 54}, fields, "video/x-raw" + wanted));
  };
  EXPECT_EQ(shape(",height=36"), "64x36 1/1");
  EXPECT_EQ(shape(",width=200"), "200x113 1/1");
  EXPECT_EQ(shape(",width=48,pixel-aspect-ratio=[1/100,100/1]"), "48x27 1/1");
  EXPECT_EQ(shape(",width=[1,32],height=[1,32]"), "32x18 1/1");
  EXPECT_EQ(shape(",width=[1,90],height=[1,18]"), "32x18 1/1");
  const std::string wide = ",pixel-aspect-ratio=4/3";
  EXPECT_EQ(shape(",height=54", wide), "128x54 1/1");
  EXPECT_EQ(shape(",width=64", wide), "64x27 1/1");
  EXPECT_EQ(shape("", wide), "96x54 4/3");
  EXPECT_EQ(shape(",width=54,height=54"), "54x54 16/9");
}

TEST_P(ConvertCaps, AFreeSizeKeepsThePicturesShapeInOtherPixels) {
  EXPECT_EQ(
      shape_of(output_of(kElement, {"GRAY8", 80, 60}, "", "video/x-raw,pixel-aspect-ratio=4/3")),
      "60x60 4/3");
  EXPECT_EQ(shape_of(output_of(kElement, {"GRAY8", 80, 60}, "",
                               "video/x-raw,height=35,pixel-aspect-ratio=4/3")),
            "35x35 4/3");
}

TEST_P(ConvertCaps, TheSizeIsFixatedFromTheCroppedAndTurnedPicture) {
  for (const std::string wanted :
       {",height=20,pixel-aspect-ratio=1/1", ",width=32,height=32", ",pixel-aspect-ratio=1/1",
        ",width=[1,30],height=[1,30],pixel-aspect-ratio=1/1"}) {
    EXPECT_EQ(
        shape_of(output_of(converting("left=10 bottom=3 video-direction=90r"), {"GRAY8", 64, 48},
                           ",pixel-aspect-ratio=4/3", "video/x-raw" + wanted)),
        shape_of(output_of("videoscale", {"GRAY8", 45, 54}, ",pixel-aspect-ratio=3/4",
                           "video/x-raw" + wanted)))
        << wanted;
  }
}

TEST_P(ConvertCaps, NoFormatOnOfferLosesLessByVideoconvertsMeasure) {
  const std::vector<std::string> formats = template_formats(kElement);
  ASSERT_FALSE(formats.empty());
  for (const std::string& format : formats) {
    for (const int count : {2, 3, 6}) {
      std::string list;
      for (int index = 0; index < count; ++index) {
        list += (index == 0 ? "" : ",") + pick_from(random_, formats);
      }
      const std::string offer = "video/x-raw,format={" + list + '}';
      const auto choice = [&](const char* element, const std::string& wanted) {
        return field_of(output_of(element, {format, 48, 8}, "", wanted).get(), "format");
      };
      // Among equals videoconvert takes the first, so it keeps ours unless another is better.
      const std::string ours = choice(kElement, offer);
      EXPECT_EQ(choice("videoconvert", "video/x-raw,format=" + ours + "; " + offer), ours)
          << format << " to " << list;
    }
  }
}

TEST_P(ConvertCaps, AFreeSourceIsAskedForWhatDownstreamWants) {
  const Spec spec{"YUY2", 100, 60};
  Pipeline pipeline(
      with_backend("videotestsrc ! " + converting() + " ! " + spec.caps() + " ! fakesink"));
  ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED)) << pipeline.error_text();
  const Owned<GstCaps> input(
      gst_pad_get_current_caps(pad_of(pipeline.element(kElement), "sink").get()));
  EXPECT_EQ(field_of(input.get(), "format") + ' ' + shape_of(input), "YUY2 100x60 1/1");
}

TEST_P(ConvertCaps, LimitedRangeRgbIsMadeByUsAndNotAskedOfASource) {
  Pipeline pipeline(with_backend("videotestsrc pattern=white ! " + converting() + " ! " +
                                 Spec{"RGB", 8, 8, Levels::limited}.caps() +
                                 " ! appsink max-buffers=1"));
  ASSERT_TRUE(pipeline.play());
  EXPECT_THAT(read_sample(pipeline.pull().get()).components[0].words, testing::Each(235));
}

TEST_P(ConvertCaps, ACropIsNotTakenFromAPictureThatWasFirstShrunkToTheOutputsSize) {
  Pipeline pipeline(with_backend("videotestsrc ! video/x-raw,width=400,height=120 ! videoscale ! " +
                                 converting("left=200") +
                                 " ! video/x-raw,width=100,height=100 ! fakesink"));
  ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED)) << pipeline.error_text();
  const Owned<GstCaps> input(
      gst_pad_get_current_caps(pad_of(pipeline.element(kElement), "sink").get()));
  EXPECT_EQ(shape_of(input), "400x120 1/1");
}

TEST_P(ConvertCaps, ACropOrATurnLeavesAStockElementTheSizeThatItChooses) {
  const std::string source = "videotestsrc ! video/x-raw,format=I420,width=64,height=48 ! ";
  for (const auto& [before, shape] : std::vector<std::pair<std::string, std::string>>{
           {source + "m. " + source + "compositor name=m sink_0::xpos=64", "128x48 1/1"},
           {source + "videocrop right=32 ! videoscale", "32x48 1/1"},
           {source + "cudaflip video-direction=90r ! videoconvert ! videoscale", "48x64 1/1"}}) {
    for (const char* properties : {"left=2", "video-direction=90r"}) {
      Pipeline pipeline(with_backend(before + " ! " + converting(properties) + " ! fakesink"));
      ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED)) << pipeline.error_text();
      const ObjectPtr<GstPad> pad = pad_of(pipeline.element(kElement), "sink");
      EXPECT_EQ(shape_of(Owned<GstCaps>(gst_pad_get_current_caps(pad.get()))), shape) << before;
    }
  }
}

TEST_P(ConvertCaps, AnOrientationTagLeavesAFreeSourceItsSize) {
  Pipeline pipeline(
      with_backend("videotestsrc num-buffers=10 ! video/x-raw,format=I420 ! taginject "
                   "tags=image-orientation=rotate-90 ! " +
                   converting("video-direction=auto") +
                   " ! video/x-raw,width=120,pixel-aspect-ratio=1/1 ! appsink sync=false"));
  const std::vector<Sample> samples = pipeline.collect();
  ASSERT_EQ(samples.size(), 10U) << pipeline.error_text();
  for (const Sample& sample : samples) {
    EXPECT_EQ(field_of(gst_sample_get_caps(sample.get()), "height"), "60");
  }
}

TEST_P(ConvertCaps, LinksBetweenStockSourcesAndEncoders) {
  for (const char* source :
       {"videotestsrc num-buffers=2",
        "videotestsrc num-buffers=2 ! video/x-raw,format=UYVY,width=64,height=48",
        "videotestsrc num-buffers=2 ! jpegenc ! jpegdec ! queue"}) {
    for (const char* sink :
         {"jpegenc ! fakesink", "pngenc ! fakesink", "videoconvert ! videoscale ! fakesink",
          "video/x-raw,format=I420,height=32 ! vp9enc deadline=1 ! vp9parse ! mp4mux ! fakesink",
          "video/x-raw,format=GBR,width=40,height=40,pixel-aspect-ratio=1/1 ! fakesink"}) {
      const std::string line =
          source + (" ! " + converting("left=6 top=2 video-direction=90r")) + " ! " + sink;
      Pipeline pipeline(with_backend(line));
      EXPECT_TRUE(pipeline.run()) << line << '\n' << pipeline.error_text();
    }
  }
}

TEST_P(ConvertCaps, TheFrameRateAndInterlacingAreNotItsToChange) {
  const Spec spec{"I420", 16, 16};
  for (const auto& [wanted, accepted] :
       {std::pair{"framerate=30/1,interlace-mode=interleaved", true},
        {"framerate=25/1", false},
        {"interlace-mode=progressive", false}}) {
    const Harness harness(with_backend(kElement), std::string("video/x-raw,format=RGB,") + wanted);
    harness.set_input(spec.caps() + ",interlace-mode=interleaved");
    EXPECT_EQ(harness.push(make_buffer(Image(spec))),
              accepted ? GST_FLOW_OK : GST_FLOW_NOT_NEGOTIATED)
        << wanted;
  }
}

}  // namespace
}  // namespace test::convert_caps_test
