// cudavideoconvert's light, blending and filling, by its properties and caps.
#include <gmock/gmock.h>

#include <map>

#include "tests/support/backends.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/reference_light.hpp"

namespace test::convert_light_test {
namespace {

constexpr const char* kPq = ",colorimetry=bt2100-pq";
constexpr const char* kHlg = ",colorimetry=bt2100-hlg";

std::string mastered_to(const std::string& ten_thousandths) {
  return ",mastering-display-info=(string)34000:16000:13250:34500:7500:3000:15635:16450:" +
         ten_thousandths + ":1";
}

std::string brightest(int nits) {
  return ",content-light-level=(string)" + std::to_string(nits) + ":0";
}

Image one_colour(const Spec& spec, const std::array<int, 4>& levels) {
  Image image(spec);
  for (int index = 0; index < spec.components(); ++index) {
    const Component& own = image.components[index];
    for (int at = 0; at < own.width * own.height; ++at) {
      image.set_value(index, at % own.width, at / own.width, levels.at(index));
    }
  }
  return image;
}

class ConvertLight : public BackendTest {
 protected:
  struct Result {
    Image image;
    Owned<GstCaps> caps;

    [[nodiscard]] std::string field(const char* name) const { return field_of(caps.get(), name); }
    [[nodiscard]] std::array<int, 3> colour() const {
      return {image.value(0, 0, 0), image.value(1, 0, 0), image.value(2, 0, 0)};
    }
  };

  static Result convert(const Image& in, const std::string& fields, const std::string& wanted,
                        const std::string& properties = "") {
    const Harness harness(with_backend("cudavideoconvert " + properties), "video/x-raw" + wanted);
    harness.set_input(in.spec.caps() + fields);
    return {harness.read(harness.pass(make_buffer(in))), harness.output_caps()};
  }

  /// The input's pixels in the output's first and last corners, and the output's size.
  std::string part_shown(const std::string& properties, const std::string& wanted) {
    const Image out = convert(places_, "", wanted, properties).image;
    const auto [width, height] = std::pair(out.spec.width, out.spec.height);
    const auto corner = [&](int x, int y) {
      return std::to_string(out.value(0, x, y)) + ',' + std::to_string(out.value(1, x, y));
    };
    return corner(0, 0) + " to " + corner(width - 1, height - 1) + " in " + std::to_string(width) +
           'x' + std::to_string(height);
  }

  /// 203 nits of gray, in PQ.
  const Image white_ = one_colour({"P010_10LE", 16, 8}, {573, 512, 512});

 private:
  /// Each pixel's red is its column, and its green its row.
  const Image places_ = [] {
    Image image({"RGB", 41, 20});
    for (int at = 0; at < 41 * 20; ++at) {
      image.set_value(0, at % 41, at / 41, at % 41);
      image.set_value(1, at % 41, at / 41, at / 41);
    }
    return image;
  }();
};
FOR_EACH_BACKEND(ConvertLight);

TEST_P(ConvertLight, EightBitsAreStandardAndDeeperFormatsKeepTheirLight) {
  const std::string hdr = kPq + mastered_to("10000000") + brightest(1000);
  const Result sdr = convert(white_, hdr, ",format=NV12");
  EXPECT_EQ(sdr.field("colorimetry"), "bt709");
  EXPECT_EQ(sdr.colour(), (std::array{200, 128, 128}));
  EXPECT_EQ(sdr.field("mastering-display-info") + sdr.field("content-light-level"), "");
  EXPECT_EQ(convert(white_, hdr, ",format=RGB").field("colorimetry"), "sRGB");
  EXPECT_NEAR(convert(white_, hdr, ",format=GRAY8").image.value(0, 0, 0), 214, 1);

  for (const char* wanted : {"", ",format=Y444_12LE", ",width=8,height=4"}) {
    const Result deep = convert(white_, hdr, wanted);
    EXPECT_EQ(deep.field("colorimetry"), "bt2100-pq") << wanted;
    EXPECT_EQ(deep.image.value(0, 0, 0) * 4 / deep.image.spec.step(), 573);
    EXPECT_EQ(deep.field("content-light-level"), "1000:0");
    EXPECT_NE(deep.field("mastering-display-info"), "");
  }
  const Image shallow = one_colour({"NV12", 16, 8}, {143, 128, 128});
  EXPECT_EQ(convert(shallow, kHlg, ",width=8").field("colorimetry"), "bt2100-hlg");
  EXPECT_EQ(convert(shallow, kHlg, ",format=I420").field("colorimetry"), "bt709");
}

TEST_P(ConvertLight, DownstreamMayNameAnyLight) {
  const Result hlg = convert(white_, kPq + brightest(1000), kHlg);
  EXPECT_NEAR(hlg.colour()[0], 721, 1);
  EXPECT_EQ(hlg.field("content-light-level"), "");
  const Image sdr = one_colour({"NV12", 16, 8}, {235, 128, 128});
  EXPECT_NEAR(
      convert(sdr, ",colorimetry=bt709", std::string(",format=P010_10LE") + kPq).colour()[0], 573,
      1);
  // From a list, ordinary video takes a label that leaves its light alone.
  EXPECT_EQ(convert(sdr, ",colorimetry=bt601", ",format=I420,colorimetry={bt2100-pq,bt709}")
                .field("colorimetry"),
            "bt709");
}

TEST_P(ConvertLight, RelabellingChangesNoLightAndDropsWhatIsNoLongerTrue) {
  const std::string hdr = kPq + brightest(1000);
  const Result free = convert(white_, hdr, ",format=NV12", "color-mode=relabel");
  EXPECT_EQ(free.field("colorimetry"), "bt2100-pq");
  EXPECT_EQ(free.field("content-light-level"), "1000:0");
  const Result named = convert(white_, hdr, ",colorimetry=bt709", "color-mode=relabel");
  EXPECT_EQ(named.colour(), (std::array{573, 512, 512}));
  EXPECT_EQ(named.field("content-light-level"), "");
}

TEST_P(ConvertLight, APeakCountsOnlyIfItIsPlausible) {
  for (const auto& [fields, peak] : std::to_array<std::pair<std::string, double>>({
           {"", 1000},
           {brightest(400), 400},
           {brightest(100), 100},
           {mastered_to("40000000"), 4000},
           {mastered_to("40000000") + brightest(600), 600},
           {mastered_to("40000000") + brightest(0), 4000},
           {mastered_to("40000000") + brightest(65535), 4000},
           {mastered_to("1000") + brightest(99), 1000},
           {mastered_to("0"), 1000},
           {mastered_to("4294967295"), 1000},
           {",content-light-level=(string)nonsense,mastering-display-info=(string)1:2", 1000},
       })) {
    const double signal = (573 - 64) / 876.0;
    const double expected =
        reference::relight({signal, signal, signal}, {"pq", "bt2020", peak}, {})[0];
    EXPECT_NEAR(convert(white_, kPq + fields, ",format=RGB").colour()[0], 255 * expected, 1)
        << fields;
  }
}

TEST_P(ConvertLight, OnlyWideGamutsAreConverted) {
  const Image red = one_colour({"RGB", 4, 4}, {200, 80, 60});
  const auto labelled = [&](int transfer, int primaries) {
    return convert(red,
                   ",colorimetry=1:1:" + std::to_string(transfer) + ':' + std::to_string(primaries),
                   ",format=BGR,colorimetry=sRGB")
        .colour();
  };
  const std::map<int, std::string> wide{{GST_VIDEO_COLOR_PRIMARIES_BT2020, "bt2020"},
                                        {GST_VIDEO_COLOR_PRIMARIES_ADOBERGB, "adobe"},
                                        {GST_VIDEO_COLOR_PRIMARIES_SMPTERP431, "dci-p3"},
                                        {GST_VIDEO_COLOR_PRIMARIES_SMPTEEG432, "display-p3"}};
  for (int primaries = 0; primaries <= GST_VIDEO_COLOR_PRIMARIES_EBU3213; ++primaries) {
    const bool is_wide = wide.contains(primaries);
    const reference::Triple exact = reference::relight(
        {200 / 255.0, 80 / 255.0, 60 / 255.0}, {"sdr", is_wide ? wide.at(primaries) : "bt709"}, {});
    const std::array<int, 3> actual = labelled(
        primaries % 2 == 0 ? GST_VIDEO_TRANSFER_GAMMA22 : GST_VIDEO_TRANSFER_BT709, primaries);
    for (int index = 0; index < 3; ++index) {
      EXPECT_NEAR(actual.at(index), 255 * exact.at(index), is_wide ? 0.6 : 1e-6) << primaries;
    }
  }
  EXPECT_EQ(labelled(GST_VIDEO_TRANSFER_SMPTE2084, GST_VIDEO_COLOR_PRIMARIES_UNKNOWN),
            labelled(GST_VIDEO_TRANSFER_SMPTE2084, GST_VIDEO_COLOR_PRIMARIES_BT2020));
}

TEST_P(ConvertLight, ALargeFrameWithNoLabelIsOrdinaryVideo) {
  const Image in = one_colour({"NV12", 16, 2160}, {100, 90, 200});
  EXPECT_EQ(convert(in, "", ",format=I420,colorimetry=bt709").colour(), (std::array{100, 90, 200}));
}

TEST_P(ConvertLight, EncodersWhoseFilesAreShownAsStandardGetThat) {
  const auto colorimetry_before = [](const std::string& format, const std::string& rest) {
    Pipeline pipeline(with_backend(
        "videotestsrc num-buffers=1 ! video/x-raw,width=64,height=48,format=" + format + kHlg +
        " ! cudavideoconvert ! identity name=seen ! " + rest + " ! fakesink"));
    const ObjectPtr<GstPad> pad = pad_of(pipeline.element("seen"), "sink");
    std::string seen;
    on_each_buffer(pad.get(), [&](Buffer& /*buffer*/) {
      seen = field_of(Owned<GstCaps>(gst_pad_get_current_caps(pad.get())).get(), "colorimetry");
    });
    EXPECT_TRUE(pipeline.run()) << rest;
    return seen;
  };
  EXPECT_EQ(colorimetry_before("I420", "vp8enc deadline=1"), "bt709");
  EXPECT_EQ(colorimetry_before("I420", "jpegenc"), "1:4:5:1");
  EXPECT_EQ(colorimetry_before("I420_10LE", "video/x-raw,format=GRAY16_BE ! pngenc"), "1:3:5:1");
  EXPECT_EQ(colorimetry_before("I420_10LE", "cudagray ! cudavflip ! jpegenc"), "bt709");
  EXPECT_EQ(colorimetry_before("I420_10LE",
                               "videoconvert ! video/x-raw,format=RGB,colorimetry=sRGB ! pngenc"),
            "bt709");
  // The last converter sees to it, so that a LUT before that one gets the input's light.
  EXPECT_EQ(colorimetry_before("I420_10LE", "cudavideoconvert color-mode=relabel ! jpegenc"),
            "bt2100-hlg");
  EXPECT_EQ(colorimetry_before("I420", "vp9enc deadline=1"), "bt2100-hlg");
  EXPECT_EQ(colorimetry_before("I420", std::string("video/x-raw") + kHlg + " ! vp8enc deadline=1"),
            "bt2100-hlg");
}

TEST_P(ConvertLight, TheModeAndThePeakCanChangeWhilePlaying) {
  const Harness harness(with_backend("cudavideoconvert"), "video/x-raw,format=NV12");
  const auto luma = [&] { return harness.read(harness.pass(make_buffer(white_))).value(0, 0, 0); };
  harness.set_input(white_.spec.caps() + kPq);
  EXPECT_EQ(luma(), 200);
  harness.set_input(white_.spec.caps() + kPq + brightest(203));
  EXPECT_EQ(luma(), 235);
  harness.set("cudavideoconvert", "color-mode", "relabel");
  EXPECT_EQ(luma(), 143);
  EXPECT_EQ(harness.output_field("colorimetry"), "bt2100-pq");
}

TEST_P(ConvertLight, AlphaIsDroppedOrBlendedWhereTheOutputHasNone) {
  const Image in = one_colour({"RGBA", 8, 8}, {200, 100, 0, 51});
  const std::string blend = "alpha-mode=blend border-color=0x000000ff";
  EXPECT_EQ(convert(in, "", ",format=RGB").colour(), (std::array{200, 100, 0}));
  EXPECT_EQ(convert(in, "", ",format=RGB", blend).colour(), (std::array{40, 20, 204}));
  EXPECT_EQ(convert(in, "", ",format=RGBx,width=4", blend).colour(), (std::array{40, 20, 204}));
  EXPECT_EQ(convert(in, "", ",format=BGRA", blend).colour(), (std::array{200, 100, 0}));
}

TEST_P(ConvertLight, CropToFillCutsTheMiddleAfterTheCropsAndTheTurn) {
  EXPECT_EQ(part_shown("crop-to-fill=true", ",width=20,height=20"), "10,0 to 29,19 in 20x20");
  EXPECT_EQ(part_shown("crop-to-fill=true", ",width=41,height=5"), "0,7 to 40,11 in 41x5");
  EXPECT_EQ(part_shown("crop-to-fill=true left=11", ",width=20,height=20"),
            "16,0 to 35,19 in 20x20");
  EXPECT_EQ(part_shown("crop-to-fill=true video-direction=90l", ",width=20,height=20"),
            "30,0 to 11,19 in 20x20");
  EXPECT_EQ(
      part_shown("crop-to-fill=true method=nearest", ",width=10,height=20,pixel-aspect-ratio=2/1"),
      "11,0 to 29,19 in 10x20");
  EXPECT_EQ(part_shown("crop-to-fill=true", ""), "0,0 to 40,19 in 41x20");
}

TEST_P(ConvertLight, ACropOfMinusOneTakesWhatDownstreamAsks) {
  EXPECT_EQ(part_shown("left=-1", ",width=30"), "11,0 to 40,19 in 30x20");
  EXPECT_EQ(part_shown("left=2 right=-1", ",width=30"), "2,0 to 31,19 in 30x20");
  EXPECT_EQ(part_shown("left=-1 right=-1 top=-1 bottom=-1", ",width=30,height=10"),
            "5,5 to 34,14 in 30x10");
  EXPECT_EQ(part_shown("left=-1", ",width=[1,35]"), "6,0 to 40,19 in 35x20");
  EXPECT_EQ(part_shown("left=-1 video-direction=90r", ",height=30"), "11,19 to 40,0 in 20x30");
  // A size that is free, or larger, takes nothing.
  EXPECT_EQ(part_shown("left=-1 top=-1", ""), "0,0 to 40,19 in 41x20");
  EXPECT_EQ(part_shown("left=-1 method=nearest", ",width=82"), "0,0 to 40,19 in 82x40");
  EXPECT_EQ(part_shown("left=-1 method=nearest", ",height=10"), "0,1 to 40,19 in 21x10");
}

}  // namespace
}  // namespace test::convert_light_test
