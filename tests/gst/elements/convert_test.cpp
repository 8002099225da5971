// cudavideoconvert's pixels, through real caps, properties and memory.
#include <gmock/gmock.h>
#include <gst/controller/controller.h>

#include <functional>
#include <thread>

#include "tests/support/backends.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/reference_convert.hpp"

namespace test::convert_test {
namespace {

using reference::ConvertOptions;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kElement = "cudavideoconvert";
constexpr const char* kSquare = ",pixel-aspect-ratio=1/1";
constexpr std::array kMethods{"nearest", "area", "bilinear", "bicubic", "lanczos"};
/// Half a level for rounding, and a quarter for the arithmetic.
constexpr double kTolerance = 0.75;

/// What caps say about their samples. GstVideoInfo drops some of it, so this reads the fields.
struct Described {
  Spec spec;
  reference::Colour colour;
  reference::Ratio pixel;

  explicit Described(const GstCaps* caps) : spec(spec_of(caps)) {
    const GstStructure* fields = gst_caps_get_structure(caps, 0);
    const bool tall = spec.height > 576;

    GstVideoColorimetry stated{};
    gst_video_colorimetry_from_string(&stated, gst_structure_get_string(fields, "colorimetry"));
    spec.levels = std::array{Levels::usual, Levels::full, Levels::limited}.at(stated.range);
    if (stated.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN) {
      stated.matrix = tall ? GST_VIDEO_COLOR_MATRIX_BT709 : GST_VIDEO_COLOR_MATRIX_BT601;
    }
    gst_video_color_matrix_get_Kr_Kb(stated.matrix, &colour.red_share, &colour.blue_share);

    const char* name = gst_structure_get_string(fields, "chroma-site");
    const char* usual = tall ? "mpeg2" : "jpeg";
    const int site = gst_video_chroma_site_from_string(name != nullptr ? name : usual);
    colour.cosited_x = (site & GST_VIDEO_CHROMA_SITE_H_COSITED) != 0;
    colour.cosited_y = (site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0;

    gst_structure_get_fraction(fields, "pixel-aspect-ratio", &pixel.numerator, &pixel.denominator);
  }
};

struct Settings {
  ConvertOptions options;
  bool add_borders = true;

  [[nodiscard]] std::vector<std::pair<const char*, std::string>> properties() const {
    return {{"left", std::to_string(options.left)},
            {"right", std::to_string(options.right)},
            {"top", std::to_string(options.top)},
            {"bottom", std::to_string(options.bottom)},
            {"video-direction", options.direction},
            {"method", options.method},
            {"add-borders", add_borders ? "true" : "false"},
            {"border-color", std::to_string(options.border_color)}};
  }

  [[nodiscard]] std::string line() const {
    std::string text = kElement;
    for (const auto& [name, value] : properties()) {
      text += std::string(" ") + name + '=' + value;
    }
    return text;
  }
};

/// The exact picture for the caps that the element has on its two pads.
reference::ExactImage expected(const BinUnderTest& bin, Image in, const Settings& settings) {
  const auto described = [&](const char* pad) {
    return Described(
        Owned<GstCaps>(gst_pad_get_current_caps(pad_of(bin.element(kElement), pad).get())).get());
  };
  const Described from = described("sink");
  const Described to = described("src");
  in.spec.levels = from.spec.levels;
  ConvertOptions options = settings.options;
  options.in = from.colour;
  options.out = to.colour;
  if (settings.add_borders) {
    options.picture =
        reference::picture_within_borders(in.spec, to.spec, options, from.pixel, to.pixel);
  }
  return reference::convert(in, to.spec, options);
}

/// Passes a frame, and says where the result is not what the settings call for.
std::string mismatch(const Harness& harness, const Image& in, const Settings& settings) {
  const Image out = harness.pass(in);
  return difference(out, expected(harness, in, settings), kTolerance);
}

std::string size_of(const Spec& spec) {
  return std::to_string(spec.width) + 'x' + std::to_string(spec.height);
}

std::string output_size(const Harness& harness) {
  return size_of(spec_of(harness.output_caps().get()));
}

guint64 pixel_bytes(const Spec& spec) {
  guint64 bytes = 0;
  for (int plane = 0; plane < spec.plane_count(); ++plane) {
    bytes += guint64{1} * spec.row_bytes(plane) * spec.rows(plane);
  }
  return bytes;
}

Image flat(const Spec& spec, const std::vector<int>& words) {
  Image image(spec);
  for (std::size_t index = 0; index < words.size(); ++index) {
    std::ranges::fill(image.components.at(index).words, words[index]);
  }
  return image;
}

class Convert : public BackendTest {
 protected:
  static std::string converting(const std::string& properties = "") {
    return with_backend(kElement + (' ' + properties));
  }

  /// With no stray bits, which passthrough would keep.
  Image noise(const Spec& spec) {
    Image image = Image::noise(spec, random_);
    for (int index = 0; spec.depth() % 8 != 0 && index < spec.components(); ++index) {
      for (int y = 0; y < image.components[index].height; ++y) {
        for (int x = 0; x < image.components[index].width; ++x) {
          image.set_value(index, x, y, image.value(index, x, y));
        }
      }
    }
    return image;
  }

  /// Crops less than half from each side, and often nothing.
  Settings any_settings(const Spec& in) {
    const auto crop = [&](int size) {
      return pick(random_, 0, 1) * pick(random_, 0, std::min((size - 1) / 2, 7));
    };
    return {{.left = crop(in.width),
             .right = crop(in.width),
             .top = crop(in.height),
             .bottom = crop(in.height),
             .direction = pick_from(random_, reference::kDirections),
             .method = pick_from(random_, kMethods),
             .border_color = static_cast<std::uint32_t>(random_())},
            pick(random_, 0, 3) != 0};
  }

  /// A colorimetry and a chroma site that suit the format, either, or neither.
  std::string any_colour(const Spec& spec) {
    std::vector<std::string> colorimetries{"", "1:4:0:0", "2:4:0:0"};
    std::vector<std::string> sites{""};
    if (spec.is_rgb()) {
      colorimetries = {"", "sRGB"};
    } else if (spec.is_yuv()) {
      colorimetries = {"",          "",        "bt601",   "bt709",  "2:6:5:1",
                       "smpte240m", "1:4:7:1", "1:3:5:1", "1:0:0:0"};
      sites = {"", "", "jpeg", "mpeg2", "dv", "cosited", "v-cosited"};
    }
    const std::string colorimetry = pick_from(random_, colorimetries);
    const std::string site = pick_from(random_, sites);
    return (colorimetry.empty() ? "" : ",colorimetry=(string)" + colorimetry) +
           (site.empty() ? "" : ",chroma-site=" + site);
  }

  /// Checks one frame against the reference, and its bytes against those of one CPU thread.
  void check(const Spec& spec, const std::string& fields, const Settings& settings,
             const std::string& wanted) {
    SCOPED_TRACE(spec.caps() + fields + " ! " + settings.line() + " ! " + wanted);
    const Image in = noise(spec);
    const Harness ours(with_backend(settings.line() + " n-threads=4"), wanted);
    const Harness plain(on_backend(settings.line() + " n-threads=1", "cpu"), wanted);
    ours.set_input(spec.caps() + fields);
    plain.set_input(spec.caps() + fields);
    const Buffer out = ours.pass(make_buffer(in));
    const Buffer on_cpu = plain.pass(make_buffer(in));
    EXPECT_EQ(difference(ours.read(out), expected(ours, in, settings), kTolerance), "");
    EXPECT_EQ(difference(ours.read(out), plain.read(on_cpu)), "");
  }

  /// The errors that one buffer of this many bytes causes.
  static std::string refusal(const Spec& in, gsize size, const std::string& properties,
                             const std::string& wanted = "") {
    const Harness harness(converting(properties), wanted);
    harness.set_input(in);
    Buffer buffer(gst_buffer_new_allocate(nullptr, size, nullptr));
    gst_buffer_memset(buffer.get(), 0, 0, size);
    EXPECT_NE(harness.push(std::move(buffer)), GST_FLOW_OK) << in << ' ' << properties;
    return harness.error_text();
  }

  Random random_{53};
};
FOR_EACH_BACKEND(Convert);

TEST_P(Convert, EachFormatInAndOutWithRandomCapsAndSettings) {
  const std::vector<std::string> formats = template_formats(kElement);
  std::vector<std::string> outputs = formats;
  std::ranges::shuffle(outputs, random_);
  ASSERT_FALSE(formats.empty());
  for (std::size_t index = 0; index < formats.size(); ++index) {
    const Spec in{formats[index], pick(random_, 1, 50), pick(random_, 1, 40)};
    const Settings settings = any_settings(in);
    const Spec turned = reference::cropped_and_turned(in, settings.options);
    const int width = pick(random_, 0, 2) == 0 ? turned.width : pick(random_, 1, 50);
    const int height = pick(random_, 0, 2) == 0 ? turned.height : pick(random_, 1, 40);
    const Spec out{outputs[index], width, height};
    const std::string fields = any_colour(in);
    check(in, fields, settings, out.caps() + any_colour(out) + kSquare);
  }
}

TEST_P(Convert, RandomColourOnBothSidesOf576Rows) {
  const std::array formats{"I420", "NV12", "YUY2", "Y41B", "P010_10LE", "RGB", "GRAY8"};
  for (int round = 0; round < 40; ++round) {
    const Spec in{pick_from(random_, formats), 12, pick(random_, 576, 577)};
    const Spec out{pick_from(random_, formats), pick(random_, 11, 13), pick(random_, 576, 577)};
    const std::string fields = any_colour(in);
    check(in, fields, {.add_borders = false}, out.caps() + any_colour(out));
  }
}

TEST_P(Convert, TheSiteIsTheFieldsWithOrWithoutAColorimetry) {
  const auto enlarged = [](int height, const std::string& fields) {
    Image in({"Y42B", 4, height});
    in.components[1].at(0, 0) = 100;
    in.components[1].at(1, 0) = 200;
    const Harness harness(converting(), "video/x-raw,format=Y444");
    harness.set_input(in.spec.caps() + fields);
    const Image out = harness.read(harness.pass(make_buffer(in)));
    return std::vector(out.components[1].words.begin(), out.components[1].words.begin() + 4);
  };
  const auto centred = ElementsAre(100, 125, 175, 200);
  const auto cosited = ElementsAre(100, 150, 200, 200);
  for (const std::string colorimetry : {"", ",colorimetry=bt601", ",colorimetry=bt709"}) {
    SCOPED_TRACE(colorimetry);
    EXPECT_THAT(enlarged(576, colorimetry), centred);
    EXPECT_THAT(enlarged(577, colorimetry), cosited);
    EXPECT_THAT(enlarged(576, colorimetry + ",chroma-site=mpeg2"), cosited);
    EXPECT_THAT(enlarged(577, colorimetry + ",chroma-site=jpeg"), centred);
  }
}

TEST_P(Convert, RedHasItsPublishedValues) {
  const auto red_in = [](const std::string& colorimetry) {
    const Harness harness(converting(),
                          "video/x-raw,format=NV12,colorimetry=(string)" + colorimetry);
    const Image out = harness.pass(flat({"RGB", 4, 4}, {255, 0, 0}));
    return std::array{out.value(0, 1, 1), out.value(1, 1, 1), out.value(2, 1, 1)};
  };
  EXPECT_THAT(red_in("bt709"), ElementsAre(63, 102, 240));
  EXPECT_THAT(red_in("2:6:5:1"), ElementsAre(74, 97, 240));
  EXPECT_THAT(red_in("1:4:7:1"), ElementsAre(76, 85, 255));
}

TEST_P(Convert, RepackingAndRelabellingLoseNothing) {
  const Image in = noise({"NV12", 35, 21});
  for (const char* method : kMethods) {
    for (const char* wanted : {"format=I420", "format=NV21", "colorimetry=(string)2:4:14:7"}) {
      const Harness harness(converting(std::string("color-mode=relabel method=") + method),
                            std::string("video/x-raw,") + wanted);
      EXPECT_TRUE(harness.pass(in).components == in.components) << method << ' ' << wanted;
    }
  }
}

TEST_P(Convert, LargeFramesAcrossBands) {
  check({"NV12", 1920, 1080}, "", {}, Spec{"RGBP", 640, 640}.caps() + kSquare);
  check({"YUY2", 1280, 720}, "", {{.left = 33, .top = 101, .bottom = 7, .direction = "180"}},
        "video/x-raw,format=NV12");
  check(
      {"I420", 1281, 723}, ",chroma-site=dv",
      {{.right = 5, .top = 3, .direction = "90r", .method = "lanczos", .border_color = 0x80c04020}},
      Spec{"BGRA", 1280, 720}.caps() + kSquare);
  check({"RGBA", 1280, 1024}, "", {{.bottom = 301, .direction = "vert", .method = "area"}},
        Spec{"P010_10LE", 1000, 1002}.caps() + kSquare);
  check({"v210", 1280, 720}, "", {{.left = 7, .direction = "ur-ll", .method = "bilinear"}, false},
        Spec{"I420", 1280, 1280}.caps());
}

TEST_P(Convert, TheLongestSidesShrinkToAPixelAndGrowFromOne) {
  for (const Spec& strip : {Spec{"RGBA", 32768, 1}, Spec{"I420", 2, 32768}}) {
    const Spec dot{"RGBA", 1, 1};
    check(strip, "", {.add_borders = false}, dot.caps());
    check(dot, "", {.add_borders = false}, strip.caps());
  }
}

TEST_P(Convert, OnePixelStripesComeOutFlat) {
  Image stripes({"GRAY8", 1920, 4});
  std::ranges::generate(stripes.components[0].words,
                        [index = 0]() mutable { return 255 * (index++ % 2); });
  const Harness harness(converting(), Spec{"GRAY8", 640, 4}.caps());
  const Image out = harness.pass(stripes);
  for (int x = 2; x < 638; ++x) {
    ASSERT_THAT(out.value(0, x, 1), AllOf(testing::Ge(126), testing::Le(129))) << x;
  }
}

TEST_P(Convert, ReadsAnyLayoutAndLeavesPaddingAndSpareBitsZero) {
  const Settings settings{{.left = 3, .top = 1, .direction = "horiz"}};
  for (const char* format : {"Y41B", "A444_10LE", "Y210", "Y410", "v210", "RGB15", "RGB16"}) {
    const Image in = noise({format, 40, 10});
    const Spec spec{format, 25, 7};
    const Harness harness(with_backend(settings.line()), spec.caps());
    harness.set_input(in.spec);
    const Buffer out = harness.pass(make_buffer(in, Layout::padded(in.spec, random_, 1)));
    const Image picture = harness.read(out);
    EXPECT_EQ(difference(picture, expected(harness, in, settings), kTolerance), "");

    const Mapped mapped(out.get(), GST_MAP_READ);
    EXPECT_EQ(damage_outside(spec, mapped.bytes(), Layout::usual(spec), 0), "") << format;
    if (spec.format == "RGB15") {
      Bytes samples_alone(mapped.bytes().size());
      picture.write(samples_alone.data(), Layout::usual(spec));
      EXPECT_TRUE(std::ranges::equal(mapped.bytes(), samples_alone));
    }
  }
}

TEST_P(Convert, BordersKeepTheDisplayAspectRatio) {
  // The x, y, width and height of what a white frame becomes.
  const auto picture = [](int width, int height, const std::string& wanted,
                          const std::string& properties = "", const std::string& fields = "") {
    const Image white = flat({"GRAY8", width, height}, {255});
    const Harness harness(converting(properties), "video/x-raw," + wanted);
    harness.set_input(white.spec.caps() + fields);
    const Image out = harness.read(harness.pass(make_buffer(white)));
    const std::vector<int>& words = out.components[0].words;
    const auto first = static_cast<int>(std::ranges::find(words, 255) - words.begin());
    const auto last =
        static_cast<int>(words.rend() - std::find(words.rbegin(), words.rend(), 255)) - 1;
    const int row = out.spec.width;
    const std::array box{first % row, first / row, (last % row) - (first % row) + 1,
                         (last / row) - (first / row) + 1};
    EXPECT_EQ(std::ranges::count(words, 0), std::ssize(words) - (box[2] * box[3])) << wanted;
    return box;
  };
  const auto square = [](int width, int height) {
    return "width=" + std::to_string(width) + ",height=" + std::to_string(height) + kSquare;
  };
  const std::string wide = ",pixel-aspect-ratio=2/1";
  EXPECT_THAT(picture(192, 108, square(64, 64)), ElementsAre(0, 14, 64, 36));
  EXPECT_THAT(picture(108, 192, square(64, 64)), ElementsAre(14, 0, 36, 64));
  EXPECT_THAT(picture(1000, 1, square(10, 10)), ElementsAre(0, 4, 10, 1));
  // The exact shape is 85.3 by 48, 87 by 48.9, or 88 by 49.5.
  EXPECT_THAT(picture(192, 108, square(86, 48)), ElementsAre(0, 0, 86, 48));
  EXPECT_THAT(picture(192, 108, square(87, 48)), ElementsAre(0, 0, 87, 48));
  EXPECT_THAT(picture(192, 108, square(88, 48)), ElementsAre(1, 0, 85, 48));
  EXPECT_THAT(picture(64, 32, square(32, 17)), ElementsAre(0, 0, 32, 16));

  EXPECT_THAT(picture(32, 32, square(64, 64), "", wide), ElementsAre(0, 16, 64, 32));
  EXPECT_THAT(picture(32, 32, square(64, 64), "video-direction=90r", wide),
              ElementsAre(16, 0, 32, 64));
  EXPECT_THAT(picture(32, 32, "width=64,height=64" + wide), ElementsAre(16, 0, 32, 64));
  EXPECT_THAT(picture(64, 64, square(64, 64), "left=32"), ElementsAre(16, 0, 32, 64));

  EXPECT_THAT(picture(192, 108, square(64, 64), "add-borders=false"), ElementsAre(0, 0, 64, 64));
  // A free pixel aspect ratio keeps the shape by itself.
  EXPECT_THAT(picture(192, 108, "width=64,height=64"), ElementsAre(0, 0, 64, 64));
}

TEST_P(Convert, AChromaSampleIsBorderOnlyIfAllItsPixelsAre) {
  const Harness harness(converting(), Spec{"I420", 8, 2}.caps() + ",colorimetry=bt709" + kSquare);
  const Image out = harness.pass(flat({"RGB", 2, 2}, {255, 0, 0}));
  EXPECT_THAT(std::span(out.components[0].words).first(8),
              ElementsAre(16, 16, 16, 63, 63, 16, 16, 16));
  EXPECT_THAT(out.components[2].words, ElementsAre(128, 240, 240, 128));
}

TEST_P(Convert, TheBorderColourIsArgb) {
  const auto corner = [](const char* format) {
    const Harness harness(converting("border-color=0x40ff0000"),
                          Spec{format, 8, 2, Levels::full}.caps() + kSquare);
    std::vector<int> words;
    for (const Component& component : harness.pass(Image({"RGBx", 2, 2})).components) {
      words.push_back(component.at(0, 0));
    }
    return words;
  };
  EXPECT_THAT(corner("BGRA"), ElementsAre(255, 0, 0, 64));
  EXPECT_THAT(corner("BGRx"), ElementsAre(255, 0, 0, 255));
  EXPECT_THAT(corner("AYUV"), ElementsAre(76, 85, 255, 64));
  EXPECT_THAT(corner("GRAY8"), ElementsAre(76));
}

TEST_P(Convert, WithNothingToDoItIsPassthrough) {
  const Harness harness(converting("method=lanczos border-color=0xffffffff"));
  const auto passes = [&](const Spec& spec) {
    harness.set_input(spec);
    const Buffer in = make_buffer(Image(spec));
    return harness.pass(Buffer(gst_buffer_ref(in.get()))).get() == in.get();
  };
  for (const std::string& format : template_formats(kElement)) {
    EXPECT_TRUE(passes({format, 17, 13})) << format;
  }
  EXPECT_EQ(harness.stats(kElement).uploaded, 0U);

  // These keep the caps, and still have work to do.
  const Image in = noise({"RGB", 16, 16});
  const Harness fixed(converting(), in.spec.caps() + kSquare);
  for (const Settings& settings : {Settings{{.direction = "90r"}}, Settings{},
                                   Settings{{.left = 2, .top = 2}}, Settings{{.right = 4}}}) {
    for (const auto& [name, value] : settings.properties()) {
      fixed.set(kElement, name, value);
    }
    EXPECT_EQ(mismatch(fixed, in, settings), "") << settings.line();
  }
}

TEST_P(Convert, AutoTurnsTheCroppedPictureByTheTag) {
  const Image in = noise({"NV12", 24, 16});
  for (const std::string& wanted : {std::string(), Spec{"RGB", 20, 20}.caps() + kSquare}) {
    const Harness harness(converting("left=3 right=3 top=3 bottom=3"), wanted);
    EXPECT_EQ(mismatch(harness, in, {{.left = 3, .right = 3, .top = 3, .bottom = 3}}), "");
    for (const auto& [tag, direction] : {std::pair{"rotate-90", "90r"},
                                         {"flip-rotate-0", "horiz"},
                                         {"flip-rotate-270", "ul-lr"},
                                         {"rotate-0", "identity"}}) {
      gst_harness_push_event(harness.get(), gst_event_new_tag(gst_tag_list_new(
                                                GST_TAG_IMAGE_ORIENTATION, tag, nullptr)));
      const Settings settings{
          {.left = 3, .right = 3, .top = 3, .bottom = 3, .direction = direction}};
      EXPECT_EQ(mismatch(harness, in, settings), "") << tag;
      EXPECT_EQ(output_size(harness),
                wanted.empty() ? size_of(reference::cropped_and_turned(in.spec, settings.options))
                               : "20x20");

      const Owned<GstEvent> sent(
          gst_pad_get_sticky_event(harness.get()->sinkpad, GST_EVENT_TAG, 0));
      ASSERT_NE(sent, nullptr);
      GstTagList* tags = nullptr;
      gst_event_parse_tag(sent.get(), &tags);
      const gchar* name = "";
      gst_tag_list_peek_string_index(tags, GST_TAG_IMAGE_ORIENTATION, 0, &name);
      EXPECT_STREQ(name, "rotate-0");
    }
  }
}

TEST_P(Convert, EachPropertyTakesEffectOnTheNextFrame) {
  const Spec spec{"I420", 30, 20};
  const std::string fixed = Spec{"BGRA", 24, 24}.caps();
  for (const std::string& wanted : {std::string(), fixed, fixed + kSquare}) {
    const Harness harness(converting(), wanted);
    Settings settings;
    for (int frame = 0; frame < 48; ++frame) {
      // One at a time, so that no property rides on another's change.
      const Settings other = any_settings(spec);
      const std::array<std::function<void()>, 8> changes{
          [&] { settings.options.left = other.options.left; },
          [&] { settings.options.right = other.options.right; },
          [&] { settings.options.top = other.options.top; },
          [&] { settings.options.bottom = other.options.bottom; },
          [&] { settings.options.direction = other.options.direction; },
          [&] { settings.options.method = other.options.method; },
          [&] { settings.add_borders = other.add_borders; },
          [&] { settings.options.border_color = other.options.border_color; }};
      changes.at(frame % 8)();
      const auto [name, value] = settings.properties().at(frame % 8);
      harness.set(kElement, name, value);
      ASSERT_EQ(mismatch(harness, noise(spec), settings), "") << settings.line() << " ! " << wanted;
      ASSERT_EQ(output_size(harness),
                wanted.empty() ? size_of(reference::cropped_and_turned(spec, settings.options))
                               : "24x24");
    }
    EXPECT_EQ(harness.stats(kElement).frames, 48U);
  }
}

TEST_P(Convert, AControllerMovesTheCrop) {
  const Image in = noise({"NV12", 32, 16});
  for (const std::string& wanted : {std::string(), Spec{"RGB", 20, 20}.caps() + kSquare}) {
    const Harness harness(converting(), wanted);
    GstObject* element = GST_OBJECT(harness.element(kElement));
    const ObjectPtr<GstControlSource> curve(gst_interpolation_control_source_new());
    const std::array lefts{0, 5, 5, 12, 0, 1};
    for (std::size_t frame = 0; frame < lefts.size(); ++frame) {
      gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(curve.get()),
                                         frame * GST_SECOND, lefts.at(frame));
    }
    gst_object_add_control_binding(
        element, gst_direct_control_binding_new_absolute(element, "left", curve.get()));
    harness.set_input(in.spec);
    for (std::size_t frame = 0; frame < lefts.size(); ++frame) {
      Buffer buffer = make_buffer(in);
      GST_BUFFER_PTS(buffer.get()) = frame * GST_SECOND;
      const Image out = harness.read(harness.pass(std::move(buffer)));
      EXPECT_EQ(out.spec.width, wanted.empty() ? 32 - lefts.at(frame) : 20);
      EXPECT_EQ(difference(out, expected(harness, in, {{.left = lefts.at(frame)}}), kTolerance), "")
          << frame << ' ' << wanted;
    }
  }
}

TEST_P(Convert, AChangeFromAnotherThreadFallsBetweenTwoFrames) {
  const Image in = noise({"GRAY8", 32, 16});
  const Harness harness(converting());
  const std::jthread meddler([&](const std::stop_token& stop) {
    for (int round = 0; !stop.stop_requested(); ++round) {
      harness.set(kElement, "left", std::to_string(round % 3));
      std::this_thread::yield();
    }
  });
  for (int frame = 0; frame < 100; ++frame) {
    const Image out = harness.pass(in);
    ASSERT_EQ(difference(out, reference::convert(in, out.spec, {.left = 32 - out.spec.width}),
                         kTolerance),
              "");
  }
}

TEST_P(Convert, FollowsNewCapsFromEitherSide) {
  const Settings settings{{.left = 1, .top = 2}};
  const Harness harness(with_backend(settings.line()));
  for (const Spec& out : {Spec{"RGB", 16, 16}, Spec{"NV12", 40, 30}, Spec{"GRAY16_LE", 9, 50}}) {
    gst_harness_set_sink_caps_str(harness.get(), (out.caps() + kSquare).c_str());
    // Each round starts with the input that the last one ended with.
    for (const Spec& in : {Spec{"YUY2", 32, 24}, Spec{"RGBA", 7, 33}, Spec{"YUY2", 32, 24}}) {
      EXPECT_EQ(mismatch(harness, noise(in), settings), "") << in << " to " << out;
      EXPECT_EQ(harness.output_field("format") + output_size(harness), out.format + size_of(out));
    }
  }
}

TEST_P(Convert, ACropThatLeavesNothingIsAnErrorWithItsNumbers) {
  const Spec spec{"I420", 66, 48};
  const gsize size = spec.info().size;
  for (const std::string& wanted : {std::string(), Spec{"RGB", 8, 8}.caps()}) {
    EXPECT_THAT(refusal(spec, size, "left=37 right=29", wanted),
                AllOf(HasSubstr("37"), HasSubstr("29"), HasSubstr("66")));
    EXPECT_THAT(refusal(spec, size, "top=31 bottom=59 video-direction=90r", wanted),
                AllOf(HasSubstr("31"), HasSubstr("59"), HasSubstr("48")));
  }

  const Harness harness(converting("left=37 right=28"));
  EXPECT_EQ(harness.pass(Image(spec)).spec.width, 1);
  // The largest values, whose sum may not fit an int.
  const gint most = G_PARAM_SPEC_INT(g_object_class_find_property(
                                         G_OBJECT_GET_CLASS(harness.element(kElement)), "left"))
                        ->maximum;
  g_object_set(harness.element(kElement), "left", most, "right", most, nullptr);
  EXPECT_NE(harness.push(make_buffer(Image(spec))), GST_FLOW_OK);
  EXPECT_THAT(harness.error_text(), HasSubstr(std::to_string(most)));
}

TEST_P(Convert, FramesPastTheLimitsOnEitherPadAreRefusedByName) {
  const Spec small{"RGBA", 2, 2};
  for (const auto& [spec, limit] : {std::pair{Spec{"GRAY8", 32769, 1}, "32768"},
                                    {Spec{"GRAY8", 1, 40000}, "32768"},
                                    {Spec{"RGBA", 16384, 16385}, "1 GiB"}}) {
    EXPECT_THAT(refusal(spec, 16, "", small.caps()), HasSubstr(limit)) << "from " << spec;
    EXPECT_THAT(refusal(small, 16, "", spec.caps()), HasSubstr(limit)) << "to " << spec;
  }
}

TEST_P(Convert, AShortBufferIsAnErrorEvenIfTheCropIsAllThere) {
  for (const char* format : {"RGBA", "NV12", "v210"}) {
    const Spec spec{format, 48, 32};
    for (const gsize size : {gsize{0}, spec.info().size - 1}) {
      EXPECT_THAT(refusal(spec, size, "bottom=16", "video/x-raw,format=RGB"),
                  HasSubstr("too short"));
    }
  }
}

using ConvertOnDevice = Convert;
FOR_EACH_DEVICE(ConvertOnDevice);

TEST_P(ConvertOnDevice, OnlyTheCroppedPartIsUploaded) {
  const Settings settings{{.left = 401, .right = 479, .top = 203, .bottom = 217}};
  for (const char* format : {"RGBA", "NV12", "YUY2", "v210"}) {
    const Image in = Image::noise({format, 1280, 720}, random_);
    const Spec out{"RGB", 200, 150};
    const Harness harness(with_backend(settings.line()), out.caps());
    EXPECT_EQ(mismatch(harness, in, settings), "");
    // With room for the blocks and groups that the crop cuts.
    EXPECT_THAT(harness.stats(kElement).uploaded,
                AllOf(testing::Ge(pixel_bytes({format, 400, 300})),
                      testing::Le(pixel_bytes({format, 432, 304}))))
        << format;
    EXPECT_EQ(harness.stats(kElement).downloaded, pixel_bytes(out));
  }
}

TEST_P(ConvertOnDevice, BetweenOurOtherElementsFramesStayOnTheDevice) {
  const Settings settings{{.left = 9, .top = 5, .direction = "90l"}};
  const Spec spec{"RGB", 800, 600};
  const Harness harness(with_backend("cudavflip ! " + settings.line() + " ! queue ! cudainvert"),
                        spec.caps() + kSquare);
  const Image in = noise({"NV12", 1280, 720});
  const Image out = reference::invert(harness.pass(in));
  EXPECT_EQ(difference(out, expected(harness, reference::flip(in), settings), kTolerance), "");
  EXPECT_EQ(harness.total_stats().uploaded, pixel_bytes(in.spec));
  EXPECT_EQ(harness.total_stats().downloaded, pixel_bytes(spec));
}

constexpr const char* kCuda = "video/x-raw(memory:CUDAMemory)";

TEST_P(ConvertOnDevice, SystemAndCudaMemoryInEveryPairing) {
  SKIP_WITHOUT_CUDA_MEMORY();
  const Settings settings{{.left = 3, .bottom = 5, .direction = "90r"}};
  const Image in = noise({"NV12", 322, 242});
  for (const bool cuda_in : {false, true}) {
    for (const bool cuda_out : {false, true}) {
      SCOPED_TRACE(testing::Message() << "CUDAMemory in " << cuda_in << ", out " << cuda_out);
      const std::string head = cuda_in ? std::string("cudavflip ! ") + kCuda + " ! " : "";
      const Harness harness(with_backend(head + settings.line()),
                            std::string(cuda_out ? kCuda : "video/x-raw") +
                                ",format=BGRA,width=131,height=97" + kSquare);
      const Image out = harness.pass(cuda_in ? reference::flip(in) : in);
      EXPECT_EQ(difference(out, expected(harness, in, settings), kTolerance), "");
      EXPECT_EQ(has_cuda_caps(harness.element(kElement), "sink"), cuda_in);
      EXPECT_EQ(has_cuda_caps(harness.element(kElement), "src"), cuda_out);
      EXPECT_EQ(harness.stats(kElement).uploaded == 0, cuda_in);
      EXPECT_EQ(harness.stats(kElement).downloaded == 0, cuda_out);
    }
  }
}

TEST_P(ConvertOnDevice, AFormatThatCudaMemoryLacksConvertsToAndFromIt) {
  SKIP_WITHOUT_CUDA_MEMORY();
  const Harness up(converting(), std::string(kCuda) + ",format=NV12");
  EXPECT_EQ(mismatch(up, noise({"GRAY8", 64, 48}), {}), "");
  EXPECT_TRUE(has_cuda_caps(up.element(kElement), "src"));

  const Harness down(with_backend(std::string("cudavflip ! ") + kCuda + " ! " + kElement),
                     "video/x-raw,format=GRAY8");
  const Image in = noise({"NV12", 64, 48});
  const Image out = down.pass(reference::flip(in));
  EXPECT_EQ(difference(out, expected(down, in, {}), kTolerance), "");
}

TEST_P(ConvertOnDevice, TheFormatIsChosenBeforeTheMemory) {
  SKIP_WITHOUT_CUDA_MEMORY();
  const auto output = [](const std::string& in_cuda_memory, const std::string& plain) {
    const Harness harness(converting("left=2"),
                          kCuda + (",format=" + in_cuda_memory) + "; video/x-raw,format=" + plain);
    const std::string format = harness.pass(Image({"NV12", 64, 48})).spec.format;
    return format + (has_cuda_caps(harness.element(kElement), "src") ? " CUDA" : "");
  };
  EXPECT_EQ(output("RGBA", "NV12"), "NV12");
  EXPECT_EQ(output("NV12", "NV12"), "NV12 CUDA");
  EXPECT_EQ(output("I420", "RGBA"), "I420 CUDA");
}

TEST_P(ConvertOnDevice, FromADecoderToAnEncoderNothingCrossesTheBus) {
  SKIP_WITHOUT_CUDA_MEMORY();
  const Spec spec{"RGBA", 64, 48};
  const std::string fields = ",format=NV12,width=32,height=24";
  Pipeline pipeline(with_backend("cudagradientsrc backend=cpu num-buffers=2 ! " + spec.caps() +
                                 " ! greedydecoder ! queue ! " + kElement +
                                 " ! appsink sync=false caps=\"" + kCuda + fields +
                                 "; video/x-raw" + fields + '"'));
  const std::vector<Sample> samples = pipeline.collect();
  ASSERT_EQ(samples.size(), 2U) << pipeline.error_text();
  EXPECT_EQ(pipeline.total_stats().uploaded + pipeline.total_stats().downloaded, 0U);
  EXPECT_EQ(difference(read_sample(samples[1].get()),
                       expected(pipeline, reference::gradient(spec), {}), kTolerance),
            "");
}

}  // namespace
}  // namespace test::convert_test
