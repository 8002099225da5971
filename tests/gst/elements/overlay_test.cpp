// cudaoverlay's pixels: its picture, its boxes and the rectangles that come with frames.
#include <gmock/gmock.h>

#ifdef HAVE_PANGO
#include <png.h>
#endif

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <set>

#include "tests/support/edges.hpp"
#include "tests/support/filter_test.hpp"
#include "tests/support/overlays.hpp"
#include "tests/support/properties.hpp"
#include "tests/support/reference_light.hpp"
#include "tests/support/reference_overlay.hpp"
#include "tests/support/regions.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::overlay_test {
namespace {

using reference::Box;
using reference::outline_sheet;
using reference::overlay_difference;
using reference::picture_sheet;
using reference::Sheet;
using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kOutlines = "cudaoverlay draw-labels=false";

/// The bounds of what was drawn on a picture.
Box drawn_part(const Image& out, const Image& in) {
  const auto [left, top, right, bottom] = changed_part(out, in).value();
  return {left, top, right - left, bottom - top};
}

class Overlay : public FilterTest {
 protected:
  /// With clear and opaque pixels among the rest.
  Image artwork(const Spec& spec, bool premultiplied = false) {
    Image image = noise(spec);
    for (std::size_t at = 0; at < image.components[3].words.size(); ++at) {
      int& alpha = image.components[3].words[at];
      alpha = pick_from(random_, std::array{0, 255, alpha});
      for (int index = 0; premultiplied && index < 3; ++index) {
        image.components[index].words[at] = image.components[index].words[at] * alpha / 255;
      }
    }
    return image;
  }

  /// It may leave the frame.
  Box any_place(const Spec& frame, int width, int height) {
    return {pick(random_, 1 - width, frame.width - 1), pick(random_, 1 - height, frame.height - 1),
            width, height};
  }

  static reference::Triple colour_of(const char* type) {
    const Harness harness(on_backend(kOutlines, "cpu"));
    const Image black({"RGB", 1, 1});
    harness.set_input(black.spec);
    Buffer frame = make_buffer(black);
    add_regions(frame.get(), {{0, 0, 1, 1}}, type);
    const Image out = harness.read(harness.pass(std::move(frame)));
    return {out.value(0, 0, 0) / 255.0, out.value(1, 0, 0) / 255.0, out.value(2, 0, 0) / 255.0};
  }

  /// Rectangles of every kind, at their own size or larger, over boxes.
  void check_layers(const Stream& stream) {
    const Spec& spec = stream.spec;
    const int line_width = pick(random_, 1, 4);
    Boxes boxes;
    std::vector<Sheet> sheets;
    for (int count = pick(random_, 0, 2); count > 0; --count) {
      boxes.push_back(any_place(spec, pick(random_, 1, 200), pick(random_, 1, 90)));
      sheets.push_back(outline_sheet(boxes.back(), line_width, face_));
    }
    std::vector<Composition> compositions;
    for (int count = pick(random_, 1, 3); count > 0; --count) {
      const bool premultiplied = pick(random_, 0, 1) == 0;
      const Image picture = artwork(
          {pick(random_, 0, 2) == 0 ? "AYUV" : "BGRA", pick(random_, 1, 20), pick(random_, 1, 12)},
          premultiplied);
      // A pixel that is a rounding error from a clear one would count as covered, or not.
      const int scale = pick_from(random_, std::array{1, 1, 2, 4});
      const Box place = any_place(spec, picture.spec.width * scale, picture.spec.height * scale);
      const float opacity = pick_from(random_, std::array{1.0F, 1.0F, 0.625F});
      compositions.push_back(composition_of(picture, place, opacity, premultiplied));
      sheets.push_back(picture_sheet(picture, place, opacity, premultiplied));
    }
    const Image in = noise(spec);
    const Image out = filter(kOutlines + (" line-width=" + std::to_string(line_width)), stream, in,
                             [&](GstBuffer* frame) {
                               add_regions(frame, boxes);
                               for (const Composition& composition : compositions) {
                                 attach(frame, composition);
                               }
                             });
    EXPECT_EQ(overlay_difference(out, in, sheets, {stream.colour(), stream.interlaced}), "")
        << stream.caps();
  }

  std::string drawing(const Image& picture, const std::string& properties = "") const {
    return "cudaoverlay location=" + files_.write("logo.png", png_of(picture)) + ' ' + properties;
  }

  Image labelled(const char* type, const Box& box, double confidence = -1) {
    return filter("cudaoverlay line-width=0", Image({"RGB", 320, 240}),
                  [&](GstBuffer* frame) { add_labelled_region(frame, type, box, confidence); });
  }

  const reference::Triple face_ = colour_of("face");
  Spec spec_{"RGB", 64, 48};
  ScratchDirectory files_;
};
FOR_EACH_BACKEND(Overlay);

TEST_P(Overlay, EveryFormat) {
  for (const std::string& format : filter_formats()) {
    check_layers(any_stream(format, 27, 19));
  }
}

TEST_P(Overlay, RandomPicturesAndLayers) {
  for (int round = 0; round < 60; ++round) {
    Stream stream = any_stream();
    stream.interlaced = stream.spec.height % 4 == 0;
    check_layers(stream);
  }
}

TEST_P(Overlay, EachFieldHasItsOwnChroma) {
  for (int height = 1; height < 10; ++height) {
    const Stream stream{.spec = {"NV12", 9, height}, .interlaced = true};
    const Image in = noise(stream.spec);
    const Image picture = artwork({"BGRA", 9, height});
    const Harness harness(with_backend("cudaoverlay"));
    harness.set_input(stream.caps());
    Buffer frame = make_buffer(in, Layout::padded(in.spec, random_, 1));
    attach(frame.get(), composition_of(picture, {0, 0, 9, height}));
    EXPECT_EQ(overlay_difference(harness.read(harness.pass(std::move(frame))), in,
                                 {picture_sheet(picture, {0, 0, 9, height})}, {{}, true}),
              "")
        << height;
  }
}

TEST_P(Overlay, LayersCrossTilesAndBands) {
  Stream stream = any_stream("NV12", 1602, 1204);
  const Box box{33, 7, 1500, 1191};
  const Image picture = artwork({"BGRA", 3, 2});
  const Box place{1530, 21, 96, 1024};
  const Image in = noise(stream.spec);
  stream.interlaced = true;
  const Image out = filter(kOutlines, stream, in, [&](GstBuffer* frame) {
    add_regions(frame, {box});
    attach(frame, composition_of(picture, place));
  });
  EXPECT_EQ(
      overlay_difference(out, in, {outline_sheet(box, 2, face_), picture_sheet(picture, place)},
                         {stream.colour(), true}),
      "");
}

TEST_P(Overlay, ScalingIsBilinearAndDoesNotAlias) {
  for (int round = 0; round < 20; ++round) {
    const bool premultiplied = round % 2 == 0;
    Image picture = artwork({"BGRA", pick(random_, 1, 70), pick(random_, 1, 50)}, premultiplied);
    std::ranges::replace(picture.components[3].words, 0, 255);
    const Box place = any_place(spec_, pick(random_, 1, 60), pick(random_, 1, 40));
    const Image in = noise(spec_);
    const Image out = filter("cudaoverlay", in, [&](GstBuffer* frame) {
      attach(frame, composition_of(picture, place, 1, premultiplied));
    });
    EXPECT_EQ(overlay_difference(out, in, {picture_sheet(picture, place, 1, premultiplied)},
                                 {.tolerance = 2}),
              "");
  }
}

TEST_P(Overlay, BlendsAsGStreamerDoes) {
  for (const Spec& spec : {Spec{"BGRx", 64, 48}, {"RGBA", 64, 48}, {"Y444", 64, 720}}) {
    const Image picture = artwork({spec.is_rgb() ? "BGRA" : "AYUV", 30, 20});
    const Composition composition = composition_of(picture, {41, -3, 30, 20});
    Image in = noise(spec);
    if (spec.components() == 4) {
      std::ranges::fill(in.components[3].words, 255);
    }
    const Buffer theirs = make_buffer(in);
    const GstVideoInfo info = spec.info();
    GstVideoFrame mapped{};
    ASSERT_TRUE(gst_video_frame_map(&mapped, &info, theirs.get(), GST_MAP_READWRITE));
    EXPECT_TRUE(gst_video_overlay_composition_blend(composition.get(), &mapped));
    gst_video_frame_unmap(&mapped);
    const Image out =
        filter("cudaoverlay", in, [&](GstBuffer* frame) { attach(frame, composition); });
    EXPECT_EQ(difference(out, read_buffer(theirs.get(), spec), 2), "") << spec;
    EXPECT_NE(difference(out, in, 2), "");
  }
}

TEST_P(Overlay, ColoursAreConvertedToTheFramesLight) {
  const Image picture = artwork({"BGRA", 16, 12});
  const Box place{3, 5, 16, 12};
  const Image in = noise({"P010_10LE", 32, 24});
  for (const auto& [colorimetry, transfer] :
       {std::pair{"bt2100-pq", "pq"}, {"bt2100-hlg", "hlg"}, {"bt2020", "sdr"}}) {
    const Harness harness(with_backend("cudaoverlay"));
    harness.set_input(in.spec.caps() + ",colorimetry=" + colorimetry);
    Buffer frame = make_buffer(in);
    attach(frame.get(), composition_of(picture, place));
    const Sheet relit = [&, light = reference::Light{transfer, "bt2020"}](int x, int y) {
      const auto [red, green, blue, alpha] = picture_sheet(picture, place)(x, y);
      const double divisor = std::max(alpha, 1e-9);
      const auto own =
          reference::relight({red / divisor, green / divisor, blue / divisor}, {}, light);
      return reference::Tint{own[0] * alpha, own[1] * alpha, own[2] * alpha, alpha};
    };
    EXPECT_EQ(overlay_difference(harness.read(harness.pass(std::move(frame))), in, {relit},
                                 {{0.2627, 0.0593}}),
              "")
        << colorimetry;
  }
}

TEST_P(Overlay, ThePictureIsPlacedScaledAndFaded) {
  SKIP_WITHOUT_PANGO();
  const Image logo = artwork({"RGBA", 10, 6});
  const Image in = noise(spec_);
  for (const auto& [properties, place] : {std::pair{"", Box{0, 0, 10, 6}},
                                          {"x=60 y=7", {60, 7, 10, 6}},
                                          {"x=-1 y=-1", {54, 42, 10, 6}},
                                          {"x=-60 y=-3", {-5, 40, 10, 6}},
                                          {"width=20", {0, 0, 20, 12}},
                                          {"height=24 x=-1", {24, 0, 40, 24}},
                                          {"width=5 height=12", {0, 0, 5, 12}},
                                          {"width=32768 x=-1", {-32704, 0, 32768, 19661}}}) {
    EXPECT_EQ(overlay_difference(filter(drawing(logo, properties) + " alpha=0.75", in), in,
                                 {picture_sheet(logo, place, 0.75)}, {.tolerance = 2}),
              "")
        << properties;
  }
}

TEST_P(Overlay, ThePictureIsUnderBoxesAndThoseUnderText) {
  SKIP_WITHOUT_PANGO();
  const Image logo = artwork({"RGBA", 30, 30});
  const Image text = artwork({"BGRA", 30, 30});
  const Image in = noise(spec_);
  const Image out = filter(drawing(logo, "draw-labels=false"), in, [&](GstBuffer* frame) {
    attach(frame, composition_of(text, {9, 9, 30, 30}));
    add_regions(frame, {{4, 4, 20, 20}});
  });
  EXPECT_EQ(overlay_difference(
                out, in,
                {picture_sheet(logo, {0, 0, 30, 30}), outline_sheet({4, 4, 20, 20}, 2, face_),
                 picture_sheet(text, {9, 9, 30, 30})}),
            "");
}

TEST_P(Overlay, GrayAndOpaquePngsAreDrawnAsTheyLook) {
  SKIP_WITHOUT_PANGO();
  for (const char* format : {"RGB", "GRAY8", "GRAY16_BE"}) {
    const Image logo = noise({format, 64, 48});
    EXPECT_EQ(difference(filter(drawing(logo), noise(spec_)), reference::convert(logo, spec_), 1),
              "")
        << format;
  }
}

#ifdef HAVE_PANGO
TEST_P(Overlay, AnInterlacedPngOfSixteenBitsWithAGammaIsDrawnAsItIsStored) {
  const Image logo = noise({"RGBA64_BE", 64, 48});
  const Buffer stored = make_buffer(logo);
  const Mapped samples(stored.get(), GST_MAP_READ);
  const std::string path = files_.path("deep.png");
  std::FILE* file = std::fopen(path.c_str(), "wbe");
  ASSERT_NE(file, nullptr);
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  png_init_io(png, file);
  png_set_IHDR(png, info, 64, 48, 16, PNG_COLOR_TYPE_RGBA, PNG_INTERLACE_ADAM7, 0, 0);
  png_set_gAMA(png, info, 1);
  png_write_info(png, info);
  for (int row = 0, passes = png_set_interlace_handling(png); row < 48 * passes; ++row) {
    png_write_row(png, samples.data() + (row % 48 * 64 * 8));
  }
  png_write_end(png, nullptr);
  png_destroy_write_struct(&png, &info);
  ASSERT_EQ(std::fclose(file), 0);

  const Image in = noise(spec_);
  const Image expected = reference::rounded(reference::convert(logo, {"BGRA", 64, 48}));
  EXPECT_EQ(overlay_difference(filter("cudaoverlay location=" + path, in), in,
                               {picture_sheet(expected, {0, 0, 64, 48})}),
            "");
}
#endif

TEST_P(Overlay, ABadPngIsAnErrorAtTheStart) {
  SKIP_WITHOUT_PANGO();
  const std::string good = png_of(noise({"RGBA", 30, 30}));
  std::string flipped = good;
  flipped[good.size() / 2] ^= 1;
  // Its pixels are cut off, so only its header can have been read.
  const std::string huge = png_of(Image({"GRAY8", 32769, 1}));
  for (const auto& [bytes, cause] :
       {std::pair{std::string(), "it is empty"},
        {"\xff\xd8\xff\xe0 a JPEG", "not a PNG"},
        {good.substr(0, 20), "cut short"},
        {good.substr(0, good.size() / 2), "cut short"},
        {flipped, "damaged"},
        {huge.substr(0, huge.find("IDAT") + 6), "32769x1, which is over the limit"}}) {
    EXPECT_THAT(start_error("cudaoverlay location=" + files_.write("bad.png", bytes)),
                AllOf(HasSubstr("bad.png"), HasSubstr(cause)));
  }
  EXPECT_THAT(start_error("cudaoverlay location=" + files_.path("absent.png")),
              HasSubstr("No such file"));
}

TEST_P(Overlay, ThePictureChangesWhilePlayingAndABadOneIsAWarning) {
  SKIP_WITHOUT_PANGO();
  const Harness harness(with_backend("cudaoverlay"));
  const Image in = noise(spec_);
  EXPECT_EQ(difference(harness.pass(in), in), "");
  const Image logo = artwork({"RGBA", 10, 6});
  harness.set("cudaoverlay", "location", files_.write("good.png", png_of(logo)));
  const Image drawn = pass_until_change(harness, in, in);
  EXPECT_EQ(overlay_difference(drawn, in, {picture_sheet(logo, {0, 0, 10, 6})}), "");
  harness.set("cudaoverlay", "location", files_.write("bad.png", "text"));
  EXPECT_THAT(pass_until_warning(harness, in, drawn), HasSubstr("not a PNG"));

  control(harness.element("cudaoverlay"), "x", {7, 30});
  for (int second = 0; const int x : {7, 30}) {
    EXPECT_EQ(overlay_difference(pass_at_second(harness, in, second++), in,
                                 {picture_sheet(logo, {x, 0, 10, 6})}),
              "");
  }
  const Image moved = harness.pass(in);
  g_object_set(harness.element("cudaoverlay"), "location", nullptr, nullptr);
  EXPECT_EQ(difference(pass_until_change(harness, in, moved), in), "");
}

TEST_P(Overlay, EachKindOfBoxIsOutlinedInItsTypesColour) {
  const Image in = noise(spec_);
  const Box vast{-2'000'000'000, 9, 2'000'000'040, std::numeric_limits<int>::max()};
  for (const auto& detect : detectors()) {
    const Image out = filter(kOutlines, in, [&](GstBuffer* frame) {
      detect(frame, {{5, 6, 30, 20}, {70, 0, 9, 9}, {9, 9, 0, 0}}, "person");
      detect(frame, {vast}, "car");
    });
    EXPECT_EQ(overlay_difference(out, in,
                                 {outline_sheet({5, 6, 30, 20}, 2, colour_of("person")),
                                  outline_sheet({-100, 9, 140, 200}, 2, colour_of("car"))}),
              "");
  }
  const std::set colours{face_, colour_of("person"), colour_of("car"), colour_of("dog")};
  EXPECT_EQ(colours.size(), 4U);
}

#if defined(HAVE_ANALYTICS) && GST_CHECK_VERSION(1, 26, 0)
TEST_P(Overlay, ATurnedBoxIsDrawnTurned) {
  const Image in = noise(spec_);
  const Image out = filter(kOutlines, in, [&](GstBuffer* frame) {
    GstAnalyticsODMtd added{};
    gst_analytics_relation_meta_add_oriented_od_mtd(gst_buffer_add_analytics_relation_meta(frame),
                                                    g_quark_from_string("face"), 10, 15, 50, 16,
                                                    0.5F, 1, &added);
  });
  EXPECT_EQ(overlay_difference(out, in, {outline_sheet({10, 15, 50, 16}, 2, face_, 0.5)}), "");
}
#endif

TEST_P(Overlay, FourThousandBoxesAreDrawnAndMoreAreAWarning) {
  Boxes boxes;
  for (int at = 0; at <= 4096; ++at) {
    boxes.push_back({at % 64, at / 64, 1, 1});
  }
  const Image in({"GRAY8", 64, 66});
  const Harness harness(with_backend(kOutlines));
  harness.set_input(in.spec);
  Buffer frame = make_buffer(in);
  add_regions(frame.get(), boxes);
  EXPECT_EQ(overlay_difference(harness.read(harness.pass(std::move(frame))), in,
                               {outline_sheet({0, 0, 64, 64}, 64, face_)}),
            "");
  ASSERT_EQ(harness.warnings().size(), 1U);
  EXPECT_THAT(harness.warnings()[0].text, HasSubstr("more than 4096 boxes"));
}

TEST_P(Overlay, ALabelStandsOnItsBoxAndStaysInThePicture) {
  SKIP_WITHOUT_PANGO();
  const Image black({"RGB", 320, 240});
  const Image out = labelled("face", {100, 80, 50, 50});
  const Box tag = drawn_part(out, black);
  EXPECT_EQ(tag.x, 100);
  EXPECT_EQ(tag.y + tag.height, 80);
  EXPECT_EQ(out.value(1, 100, 79), std::lround(255 * face_[1]));
  const std::vector<int>& greens = out.components[1].words;
  EXPECT_GT(std::set(greens.begin(), greens.end()).size(), 4U) << "It has no text";

  const Box in_corner = drawn_part(labelled("face", {315, -9, 50, 50}), black);
  EXPECT_THAT((std::array{in_corner.x + in_corner.width, in_corner.y, in_corner.width}),
              testing::ElementsAre(320, 0, tag.width));
  EXPECT_EQ(difference(labelled("face", {320, 80, 50, 50}), black), "");
}

TEST_P(Overlay, ALabelIsItsTypeAsPlainTextAndThenItsConfidence) {
  SKIP_WITHOUT_PANGO();
  const Box box{10, 80, 50, 50};
  const auto size_of = [&](const std::string& type, double confidence = -1) {
    return drawn_part(labelled(type.c_str(), box, confidence), Image({"RGB", 320, 240}));
  };
  EXPECT_GT(size_of("<b>face</b>").width, 2 * size_of("face").width);
  EXPECT_GT(size_of("face", 0.87).width, size_of("face").width + 10);
  EXPECT_NE(difference(labelled("face", box, 0.87), labelled("face", box, 0.86)), "");
  EXPECT_EQ(difference(labelled("face", box, 0.87), labelled("face", box, 0.872)), "");
  EXPECT_LT(size_of("two\nlines").height, 2 * size_of("face").height);
  EXPECT_GT(size_of("caf\xe9 & %s").width, size_of("caf").width);
  EXPECT_EQ(size_of(std::string(100'000, 'w')).width, 320);
}

#ifndef HAVE_PANGO
TEST_P(Overlay, WithoutPangoAPictureOrALabelSaysWhatToInstall) {
  EXPECT_THAT(start_error("cudaoverlay location=logo.png"), HasSubstr("libpango1.0-dev"));
  Buffer frame = make_buffer(Image(spec_));
  add_regions(frame.get(), {{1, 1, 9, 9}});
  EXPECT_THAT(start_error("cudaoverlay", spec_.caps(), std::move(frame)),
              HasSubstr("draw-labels=false"));
}
#endif

}  // namespace
}  // namespace test::overlay_test
