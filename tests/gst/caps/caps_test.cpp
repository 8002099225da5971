// What caps say about colour and layout stays true, and the flips link wherever videoflip does.
#include <gmock/gmock.h>

#include "tests/support/backends.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/reference.hpp"

namespace test::caps_test {
namespace {

GstPadProbeReturn drop_reconfigure(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer /*data*/) {
  const bool drop = GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info)) == GST_EVENT_RECONFIGURE;
  return drop ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

class Caps : public BackendTest {
 protected:
  static std::string turning(const std::string& direction) {
    return "cudaflip video-direction=" + direction;
  }

  /// The output's caps for one frame with these further fields.
  static Owned<GstCaps> output_of(const std::string& chain, const Spec& spec,
                                  const std::string& fields = "", const std::string& wanted = "") {
    const Harness harness(with_backend(chain), wanted);
    harness.set_input(spec.caps() + fields);
    static_cast<void>(harness.pass(make_buffer(Image(spec))));
    return harness.output_caps();
  }

  static GstVideoInfo info_of(const Owned<GstCaps>& caps) {
    GstVideoInfo info;
    EXPECT_TRUE(gst_video_info_from_caps(&info, caps.get()));
    return info;
  }

  Random random_{47};
};
FOR_EACH_BACKEND(Caps);

TEST_P(Caps, ARangeThatIsStatedAloneCounts) {
  for (const char* format : {"Y444", "NV12", "YUY2", "I420_10LE", "GRAY8"}) {
    for (const auto& [colorimetry, levels] : {std::pair{"1:0:0:0", Levels::full},
                                              {"2:0:0:0", Levels::limited},
                                              {"1:1:7:1", Levels::full},
                                              {"0:3:0:0", Levels::usual}}) {
      const Image in = Image::noise({format, 16, 4, levels}, random_);
      const auto through = [&](const char* filter, const Spec& out) {
        const Harness harness(with_backend(filter), "video/x-raw,format=" + out.format);
        harness.set_input(Spec{format, 16, 4}.caps() + ",colorimetry=(string)" + colorimetry);
        return read_buffer(harness.pass(make_buffer(in)).get(), out);
      };
      const Spec gray = reference::gray_output(in.spec, "GRAY16_LE");
      EXPECT_EQ(difference(through("cudagray", gray), reference::gray(in, gray)), "")
          << format << ' ' << colorimetry;
      EXPECT_EQ(difference(through("cudainvert", in.spec), reference::invert(in)), "")
          << format << ' ' << colorimetry;
    }
  }
}

TEST_P(Caps, TheSourceDrawsInARangeThatIsStatedAlone) {
  const Spec spec{"Y444", 16, 4, Levels::full};
  Pipeline pipeline(with_backend("cudagradientsrc ! " + Spec{"Y444", 16, 4}.caps() +
                                 ",colorimetry=(string)1:0:0:0 ! appsink max-buffers=1"));
  ASSERT_TRUE(pipeline.play());
  EXPECT_EQ(difference(read_buffer(gst_sample_get_buffer(pipeline.pull().get()), spec),
                       reference::gradient(spec), 1),
            "");
}

TEST_P(Caps, AQuarterTurnKeepsTheMatrixThatTheHeightImplied) {
  for (const char* format : {"Y444", "I420", "UYVY"}) {
    for (const auto& [fields, range] :
         {std::pair{"", GST_VIDEO_COLOR_RANGE_16_235},
          {",colorimetry=(string)2:0:0:0", GST_VIDEO_COLOR_RANGE_16_235},
          {",colorimetry=(string)1:0:0:0", GST_VIDEO_COLOR_RANGE_0_255}}) {
      const GstVideoInfo wide = info_of(output_of(turning("90r"), {format, 578, 2}, fields));
      const GstVideoInfo tall = info_of(output_of(turning("90l"), {format, 2, 578}, fields));
      EXPECT_EQ(wide.colorimetry.matrix, GST_VIDEO_COLOR_MATRIX_BT601) << format << fields;
      EXPECT_EQ(tall.colorimetry.matrix, GST_VIDEO_COLOR_MATRIX_BT709) << format << fields;
      EXPECT_EQ(wide.colorimetry.range, range) << format << fields;
    }
  }
}

TEST_P(Caps, NoElementAddsAColorimetryWithoutAChromaSite) {
  const std::string source = "videotestsrc num-buffers=1 ! " + Spec{"I420", 64, 48}.caps() + " ! ";
  const std::string rgb = "videotestsrc num-buffers=1 ! " + Spec{"RGB", 64, 48}.caps() + " ! ";
  for (const std::string& head :
       {source + "cudavflip", source + "cudaflip", source + turning("90r"), source + "cudagray",
        rgb + "cudagray", rgb + "cudavideoconvert", source + "cudavideoconvert left=2",
        rgb + "cudavflip ! videoconvert", std::string("cudagradientsrc num-buffers=1")}) {
    // Which GStreamer 1.22 crashes on.
    Pipeline pipeline(with_backend(head + " ! video/x-raw,format=I420,width=[2,64],height=[2,64] "
                                          "! vp9enc deadline=1 ! vp9parse ! mp4mux ! fakesink"));
    EXPECT_TRUE(pipeline.run()) << head << pipeline.error_text();
  }
  const Owned<GstCaps> caps = output_of(turning("90r"), {"NV12", 64, 48});
  EXPECT_EQ(field_of(caps.get(), "colorimetry") + ' ' + field_of(caps.get(), "chroma-site"),
            "bt601 jpeg");
}

TEST_P(Caps, AFlipThatKeepsTheSizeKeepsTheCaps) {
  const Spec spec{"I420", 64, 48};
  for (const char* direction : {"identity", "vert", "horiz", "180"}) {
    EXPECT_TRUE(
        gst_caps_is_equal(output_of(turning(direction), spec).get(), parse_caps(spec.caps()).get()))
        << direction;
    EXPECT_EQ(field_of(output_of(turning(direction), spec, ",colorimetry=(string)1:0:0:0").get(),
                       "colorimetry"),
              "1:4:0:0");
  }
}

TEST_P(Caps, TheFlipsLinkWhereVideoflipDoes) {
  const std::string stereo =
      ",multiview-mode=side-by-side,multiview-flags=(GstVideoMultiviewFlagsSet)0:ffffffff";
  const std::string fields = ",interlace-mode=interleaved,field-order=top-field-first";
  const Spec spec{"I420", 64, 64};
  for (const auto& [given, wanted] : std::vector<std::pair<std::string, std::string>>{
           {"", ",colorimetry=bt709"},
           {"", ",chroma-site=mpeg2"},
           {"", ",colorimetry={bt2020,bt709},pixel-aspect-ratio=1/1,multiview-mode=mono"},
           {",colorimetry=(string)1:0:0:0", ",colorimetry=(string)1:0:0:0"},
           {",chroma-site=mpeg2", ",chroma-site=mpeg2"},
           {stereo, stereo},
           {fields, fields}}) {
    for (const std::string direction : reference::kDirections) {
      if (given == fields && (direction.starts_with("90") || direction.starts_with('u'))) {
        continue;  // An error that says to deinterlace.
      }
      for (const std::string element : {"videoflip", "cudaflip"}) {
        Pipeline pipeline(with_backend(
            "videotestsrc num-buffers=1 ! " + spec.caps() + " ! capssetter replace=true caps=\"" +
            spec.caps() + given + "\" ! " + element + " video-direction=" + direction +
            " ! capsfilter caps=\"video/x-raw" + wanted + "\" ! fakesink"));
        EXPECT_TRUE(pipeline.run()) << element << ' ' << direction << given << " to " << wanted;
      }
    }
  }
}

TEST_P(Caps, TheChromaSiteTurnsWhereTheResultHasAName) {
  const auto site = [](const char* format, const std::string& given, const char* direction) {
    return field_of(output_of(turning(direction), {format, 16, 8}, ",chroma-site=" + given).get(),
                    "chroma-site");
  };
  EXPECT_EQ(site("I420", "mpeg2", "ul-lr"), "v-cosited");
  EXPECT_EQ(site("NV12", "mpeg2", "90r"), "v-cosited");
  EXPECT_EQ(site("I420", "v-cosited", "90l"), "mpeg2");
  EXPECT_EQ(site("I420", "jpeg", "90r"), "jpeg");
  EXPECT_EQ(site("I420", "cosited", "ul-lr"), "cosited");
  EXPECT_EQ(site("I420", "mpeg2", "90l"), "mpeg2");
  EXPECT_EQ(site("I420", "mpeg2", "horiz"), "mpeg2");
  EXPECT_EQ(site("YUY2", "mpeg2", "90r"), "jpeg");
  // The default goes by the height.
  EXPECT_EQ(field_of(output_of(turning("90r"), {"I420", 16, 720}).get(), "chroma-site"),
            "v-cosited");
}

TEST_P(Caps, StereoViewsTurnWithThePicture) {
  const auto layout = [](const std::string& mode, const char* direction, guint flags = 0,
                         int width = 16) {
    const Owned<GstCaps> caps =
        output_of(turning(direction), {"RGB", width, 8},
                  ",multiview-mode=" + mode + ",multiview-flags=(GstVideoMultiviewFlagsSet)" +
                      std::to_string(flags) + ":ffffffff");
    const GstVideoInfo info = info_of(caps);
    return field_of(caps.get(), "multiview-mode") + ' ' +
           std::to_string(GST_VIDEO_INFO_MULTIVIEW_FLAGS(&info));
  };
  // 1 is right-view-first, 2 is left-flipped and 4 is left-flopped.
  EXPECT_EQ(layout("side-by-side", "ul-lr"), "top-bottom 0");
  EXPECT_EQ(layout("side-by-side", "90r"), "top-bottom 0");
  EXPECT_EQ(layout("side-by-side", "90l"), "top-bottom 1");
  EXPECT_EQ(layout("side-by-side", "horiz", 1), "side-by-side 0");
  EXPECT_EQ(layout("side-by-side", "vert"), "side-by-side 0");
  EXPECT_EQ(layout("top-bottom", "vert"), "top-bottom 1");
  EXPECT_EQ(layout("top-bottom", "90r", 2), "side-by-side 5");
  EXPECT_EQ(layout("column-interleaved", "90l"), "row-interleaved 1");
  EXPECT_EQ(layout("column-interleaved", "horiz", 0, 15), "column-interleaved 0");
  EXPECT_EQ(layout("checkerboard", "horiz"), "checkerboard 1");
  EXPECT_EQ(layout("checkerboard", "180"), "checkerboard 0");
  EXPECT_EQ(layout("mono", "90l"), "mono 0");
}

TEST_P(Caps, GrayNamesTheMatrixThatMadeIt) {
  const auto matrix = [](const std::string& chain, const Spec& spec, const std::string& fields) {
    return info_of(output_of(chain, spec, fields)).colorimetry.matrix;
  };
  EXPECT_EQ(matrix("cudagray", {"RGB", 8, 720}, ""), GST_VIDEO_COLOR_MATRIX_BT601);
  EXPECT_EQ(matrix("cudagray matrix=bt709", {"RGB", 8, 8}, ""), GST_VIDEO_COLOR_MATRIX_BT709);
  EXPECT_EQ(matrix("cudagray", {"NV12", 8, 8}, ",colorimetry=bt709"), GST_VIDEO_COLOR_MATRIX_BT709);
  EXPECT_EQ(matrix("cudagray ! videoconvert", {"NV12", 8, 8}, ""), GST_VIDEO_COLOR_MATRIX_BT601);
  EXPECT_EQ(matrix("cudagray", {"GRAY8", 8, 8}, ",colorimetry=(string)1:0:0:0"),
            GST_VIDEO_COLOR_MATRIX_BT601);
}

TEST_P(Caps, GraysLabelFollowsANewMatrix) {
  const Harness harness(with_backend("cudagray"));
  for (const auto& [name, matrix] : {std::pair{"bt2020", GST_VIDEO_COLOR_MATRIX_BT2020},
                                     {"bt709", GST_VIDEO_COLOR_MATRIX_BT709}}) {
    harness.set("cudagray", "matrix", name);
    static_cast<void>(harness.pass(Image({"RGB", 8, 8})));
    EXPECT_EQ(info_of(harness.output_caps()).colorimetry.matrix, matrix);
  }
}

TEST_P(Caps, LimitedRangeRgbIsWrittenAndReadAsLabelled) {
  const Spec limited{"RGB", 2, 1, Levels::limited};
  const auto black_and_white = [](const Spec& spec, int black, int white) {
    Image image(spec);
    for (Component& component : image.components) {
      component.words = {black, white};
    }
    return image;
  };
  const Image full = black_and_white({"RGB", 2, 1}, 0, 255);
  const Image narrow = black_and_white(limited, 16, 235);
  const auto through = [](const std::string& chain, const Image& in, const std::string& wanted) {
    return Harness(with_backend(chain), "video/x-raw," + wanted).pass(in).components[0].words;
  };
  using testing::ElementsAre;
  EXPECT_THAT(through("cudavideoconvert", full, "format=RGB,colorimetry=(string)2:1:5:1"),
              ElementsAre(16, 235));
  EXPECT_THAT(through("cudavideoconvert", narrow, "format=RGB,colorimetry=sRGB"),
              ElementsAre(0, 255));
  EXPECT_THAT(through("cudavideoconvert", narrow, "format=Y444"), ElementsAre(16, 235));
  EXPECT_THAT(through("cudagray", narrow, "format=GRAY8"), ElementsAre(0, 255));
  EXPECT_THAT(through("cudagray", narrow, "format=RGB"), ElementsAre(16, 235));
  EXPECT_THAT(through("cudainvert", narrow, "format=RGB"), ElementsAre(235, 16));
  EXPECT_THAT(through("cudablur mode=fill", narrow, "format=RGB"), ElementsAre(16, 16));

  const Spec drawn{"BGRx", 40, 6, Levels::limited};
  Pipeline source(with_backend("cudagradientsrc ! " + drawn.caps() + " ! appsink max-buffers=1"));
  ASSERT_TRUE(source.play());
  EXPECT_EQ(difference(read_sample(source.pull().get()), reference::gradient(drawn)), "");
}

TEST_P(Caps, ARangeThatDownstreamNamesIsMadeByUsAndNotByAConverterUpstream) {
  const Harness harness(with_backend("videoconvert ! cudagray"),
                        "video/x-raw,format=I420,colorimetry=bt601");
  harness.set_input(
      "video/x-raw,format=Y41B,width=16,height=4,colorimetry=(string)1:4:0:0,framerate=1/1");
  Buffer white(gst_buffer_new_allocate(nullptr, 96, nullptr));
  gst_buffer_memset(white.get(), 0, 128, 96);
  gst_buffer_memset(white.get(), 0, 255, 64);
  EXPECT_EQ(harness.read(harness.pass(std::move(white))).value(0, 0, 0), 235);
}

TEST_P(Caps, KeepFormatGivesTheInputsCaps) {
  const Harness harness(with_backend("cudagray keep-format=true ! videoconvert"));
  for (const char* format : {"I420", "RGBA", "UYVY", "P010_10LE", "GRAY16_BE"}) {
    const Image in = Image::noise({format, 18, 6}, random_);
    EXPECT_EQ(difference(harness.pass(in), reference::gray(in, in.spec)), "");
    EXPECT_TRUE(gst_caps_is_equal(harness.output_caps().get(), parse_caps(in.spec.caps()).get()));
  }
  const Image in = Image::noise({"I420", 18, 6}, random_);
  harness.set("cudagray", "keep-format", "false");
  EXPECT_EQ(harness.pass(in).spec.format, "GRAY8");
  harness.set("cudagray", "keep-format", "true");
  EXPECT_EQ(harness.pass(in).spec.format, "I420");
}

TEST_P(Caps, AutoTakesATagThatComesAfterCapsWhichOnlyFitWithIt) {
  const Spec spec{"RGBA", 64, 48};
  for (const char* between : {"", "videoscale ! ", "queue ! videoconvert ! "}) {
    Pipeline pipeline(with_backend("cudagradientsrc num-buffers=2 ! " + spec.caps() +
                                   " ! taginject tags=image-orientation=rotate-90 ! " + between +
                                   turning("auto") +
                                   " ! video/x-raw,width=48,height=64 ! appsink sync=false"));
    const std::vector<Sample> samples = pipeline.collect();
    ASSERT_EQ(samples.size(), 2U) << between << pipeline.error_text();
    EXPECT_EQ(difference(read_sample(samples[0].get()),
                         reference::flip(reference::gradient(spec), "90r")),
              "")
        << between;
    EXPECT_THAT(pipeline.warnings(), testing::IsEmpty());
  }
}

TEST_P(Caps, AutoWithNoTagStillNeedsTheSizeThatDownstreamNames) {
  const auto plays = [](const std::string& between) {
    return Pipeline(with_backend("videotestsrc num-buffers=2 ! video/x-raw,width=64,height=48 ! " +
                                 between + turning("auto") +
                                 " ! video/x-raw,width=48,height=64 ! fakesink"))
        .run();
  };
  EXPECT_TRUE(plays("videoscale ! "));
  EXPECT_FALSE(plays(""));
}

TEST_P(Caps, ATurnThatNeedsOtherInputComesLateAndLosesNoFrame) {
  constexpr std::size_t kFrames = 40;
  for (const char* between : {"", "queue max-size-buffers=3 ! videoconvert ! "}) {
    Pipeline pipeline(with_backend("cudagradientsrc num-buffers=" + std::to_string(kFrames) +
                                   " ! video/x-raw,format=RGBA ! " + between + turning("vert") +
                                   " ! video/x-raw,width=64,height=48 ! appsink sync=false"));
    on_each_buffer(pad_of(pipeline.element("cudaflip"), "src").get(), [&](Buffer& buffer) {
      // The first two changes overtake each other.
      for (const auto& [at, direction] : {std::pair{2U, "90l"}, {3U, "vert"}, {20U, "90r"}}) {
        if (buffer->offset == at) {
          pipeline.set("cudaflip", "video-direction", direction);
        }
      }
    });
    const std::vector<Sample> samples = pipeline.collect();
    ASSERT_EQ(samples.size(), kFrames) << between << pipeline.error_text();
    const auto shows = [&](std::size_t frame, const std::string& direction) {
      const Spec in = direction == "vert" ? Spec{"RGBA", 64, 48} : Spec{"RGBA", 48, 64};
      return difference(read_sample(samples[frame].get()),
                        reference::flip(reference::gradient(in), direction))
          .empty();
    };
    for (std::size_t frame = 0; frame < kFrames; ++frame) {
      EXPECT_TRUE(shows(frame, "vert") || shows(frame, frame <= 20 ? "90l" : "90r")) << frame;
    }
    EXPECT_TRUE(shows(20, "vert") && shows(30, "90r")) << between;
    EXPECT_THAT(pipeline.warnings(), testing::IsEmpty());
  }
}

TEST_P(Caps, ATurnThatUpstreamNeverFollowsIsAWarning) {
  Pipeline pipeline(with_backend(
      "videotestsrc num-buffers=300 ! cudaflip ! video/x-raw,width=8,height=4 ! fakesink"));
  GstElement* flip = pipeline.element("cudaflip");
  gst_pad_add_probe(pad_of(flip, "sink").get(), GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, drop_reconfigure,
                    nullptr, nullptr);
  on_each_buffer(pad_of(flip, "src").get(),
                 [&](Buffer&) { pipeline.set("cudaflip", "video-direction", "90r"); });
  EXPECT_TRUE(pipeline.run());
  ASSERT_EQ(pipeline.warnings().size(), 1U);
  EXPECT_THAT(pipeline.warnings()[0].text, testing::HasSubstr("upstream does not send"));
}

TEST_P(Caps, AFirstFrameIsNeverSentUnturned) {
  // As behind a queue, the frame has been scaled by the time that the tag reaches us.
  Pipeline pipeline(
      with_backend("videotestsrc num-buffers=1 ! video/x-raw,width=64,height=48 ! taginject "
                   "tags=image-orientation=rotate-90 ! videoscale ! "
                   "identity ! " +
                   turning("auto") + " ! video/x-raw,width=48,height=64 ! appsink"));
  gst_pad_add_probe(pad_of(pipeline.element("identity"), "src").get(),
                    GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, drop_reconfigure, nullptr, nullptr);
  EXPECT_THAT(pipeline.collect(), testing::IsEmpty());
  EXPECT_NE(pipeline.error_text(), "");
}

TEST_P(Caps, ATurnThatNoNeighbourCanFollowIsNotNegotiated) {
  const Image in({"RGB", 6, 4});
  const Harness harness(with_backend("cudaflip"), in.spec.caps());
  static_cast<void>(harness.pass(in));
  harness.set("cudaflip", "video-direction", "90r");
  EXPECT_EQ(harness.push(make_buffer(in)), GST_FLOW_NOT_NEGOTIATED);
}

TEST_P(Caps, AutovideoconvertTriesNoneOfOurElements) {
  GList* features = gst_registry_get_feature_list_by_plugin(gst_registry_get(), "cudafilters");
  EXPECT_EQ(g_list_length(features), 18U);
  for (const GList* feature = features; feature != nullptr; feature = feature->next) {
    EXPECT_THAT(gst_element_factory_get_metadata(GST_ELEMENT_FACTORY(feature->data), "klass"),
                testing::Not(testing::HasSubstr("Converter")));
  }
  gst_plugin_feature_list_free(features);
}

}  // namespace
}  // namespace test::caps_test
