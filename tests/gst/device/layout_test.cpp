// Every advertised format, every way of laying it out, and buffers that lie about theirs.
#include <gmock/gmock.h>

#include "tests/support/backends.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/reference.hpp"

namespace test::layout_test {
namespace {

using testing::HasSubstr;

class Layouts : public BackendTest {
 protected:
  /// The error that a vertical flip gives for the buffer.
  static std::string refusal(const Spec& spec, Buffer buffer,
                             const std::string& element = "cudavflip") {
    const Harness harness(with_backend(element));
    harness.set_input(spec);
    EXPECT_LT(harness.push(std::move(buffer)), GST_FLOW_EOS);
    EXPECT_EQ(harness.errors().size(), 1U);
    return harness.error_text();
  }

  static void expect_flipped(const Image& image, Buffer buffer) {
    const Harness harness(with_backend("cudavflip"));
    harness.set_input(image.spec);
    EXPECT_EQ(difference(harness.read(harness.pass(std::move(buffer))), reference::flip(image)),
              "");
  }

  Random random_{11};
};
FOR_EACH_BACKEND(Layouts);

TEST_P(Layouts, EveryFilterTakesEveryFormatInItsTemplate) {
  for (const std::string element : {"cudagray", "cudavflip", "cudainvert"}) {
    const Harness harness(with_backend(element));
    const std::vector<std::string> formats = template_formats(element.c_str());
    EXPECT_GE(formats.size(), 53U);
    for (const std::string& format : formats) {
      for (const Spec& spec : {Spec{format, 17, 13}, Spec{format, 1, 1}, Spec{format, 64, 6}}) {
        const Image in = Image::noise(spec, random_);
        const Spec gray = reference::gray_output(spec, spec.depth() > 8 ? "GRAY16_LE" : "GRAY8");
        const Image expected = element == "cudagray"    ? reference::gray(in, gray)
                               : element == "cudavflip" ? reference::flip(in)
                                                        : reference::invert(in);
        ASSERT_EQ(difference(harness.pass(in), expected), "") << element << ' ' << spec;
      }
    }
  }
}

TEST_P(Layouts, FormatsThatWeDoNotListFailToLink) {
  const Harness harness(with_backend("cudaflip video-direction=180"));
  for (const char* caps : {"video/x-bayer,format=rggb,width=8,height=8,framerate=30/1",
                           "video/x-raw,format=v210,width=48,height=8,framerate=30/1",
                           "video/x-raw,format=RGB16,width=8,height=8,framerate=30/1"}) {
    EXPECT_FALSE(gst_pad_peer_query_accept_caps(harness.get()->srcpad, parse_caps(caps).get()))
        << caps;
  }
}

TEST_P(Layouts, SizesWhoseDefaultStridesSurprise) {
  for (const Spec& spec : {Spec{"I420", 404, 718}, Spec{"RGB", 227, 149}, Spec{"NV12", 321, 241}}) {
    const Image image = Image::noise(spec, random_);
    expect_flipped(image, make_buffer(image));
  }
}

TEST_P(Layouts, AnyStride) {
  const Image image = Image::noise({"GRAY8", 18, 5}, random_);
  for (const int stride : {18, 64}) {
    const Layout layout{.stride = {stride}, .size = gsize{5} * stride};
    expect_flipped(image, make_buffer(image, layout));
    // In passthrough too, a sink that reads no video meta gets the default layout.
    const Harness passing(with_backend("cudagray"));
    passing.set_input(image.spec);
    const Buffer out = passing.pass(make_buffer(image, layout));
    EXPECT_EQ(difference(Image::read(image.spec, Mapped(out.get(), GST_MAP_READ).data(),
                                     Layout::usual(image.spec)),
                         image),
              "");
  }
  expect_flipped(image, make_buffer(image, {.offset = {4 * 20}, .stride = {-20}, .size = 100}));
}

TEST_P(Layouts, PaddingRowsBeforeTheChroma) {
  const Image image = Image::noise({"NV12", 1920, 1080}, random_);
  expect_flipped(image, make_buffer(image, {.offset = {0, 1920 * 1088},
                                            .stride = {1920, 1920},
                                            .size = 1920 * 1088 * 3 / 2}));
}

TEST_P(Layouts, SeveralMemories) {
  const Image image = Image::noise({"I420", 64, 48}, random_);
  // One a plane, and cut in the middle of planes.
  for (const std::array<gsize, 4> cuts :
       {std::array<gsize, 4>{0, 3072, 3840, 4608}, {0, 1000, 3500, 4608}}) {
    const Buffer whole = make_buffer(image);
    Buffer pieces(gst_buffer_new());
    for (int piece = 0; piece < 3; ++piece) {
      gst_buffer_append_memory(
          pieces.get(),
          gst_memory_copy(gst_buffer_peek_memory(whole.get(), 0), static_cast<gssize>(cuts[piece]),
                          static_cast<gssize>(cuts[piece + 1] - cuts[piece])));
    }
    expect_flipped(image, std::move(pieces));
  }
}

TEST_P(Layouts, ASinkWithoutVideoMetaGetsTheDefaultLayoutAndCleanPadding) {
  const Harness harness(with_backend("cudagray"));
  const Image image = Image::noise({"RGB", 227, 149}, random_);
  const Spec gray{"GRAY8", 227, 149};
  const Layout layout{.stride = {228}, .size = gsize{228} * 149};
  harness.set_input(image.spec);
  for (int frame = 0; frame < 4; ++frame) {
    const Buffer out = harness.pass(make_buffer(image, Layout::padded(image.spec, random_, 1)));
    const Mapped mapped(out.get(), GST_MAP_READ);
    ASSERT_EQ(mapped.bytes().size(), layout.size);
    EXPECT_EQ(gst_buffer_get_video_meta(out.get()), nullptr);
    EXPECT_EQ(difference(Image::read(gray, mapped.data(), layout), reference::gray(image, gray)),
              "");
    EXPECT_EQ(damage_outside(gray, mapped.bytes(), layout, 0), "");
  }
}

TEST_P(Layouts, BadBuffersAreErrorsThatNameTheCause) {
  const Image image = Image::noise({"I420", 64, 48}, random_);
  const auto with_meta = [&](auto change) {
    Buffer buffer = make_buffer(image, Layout::usual(image.spec));
    change(*gst_buffer_get_video_meta(buffer.get()));
    return refusal(image.spec, std::move(buffer));
  };
  for (const char* element : {"cudavflip", "cudagray", "cudaflip"}) {
    for (const gsize size : {gsize{0}, image.spec.info().size - 1}) {
      EXPECT_THAT(
          refusal(image.spec, Buffer(gst_buffer_new_allocate(nullptr, size, nullptr)), element),
          HasSubstr("too short"));
    }
  }
  EXPECT_THAT(with_meta([](GstVideoMeta& meta) { meta.offset[2] += 1; }), HasSubstr("points past"));
  EXPECT_THAT(with_meta([](GstVideoMeta& meta) { meta.offset[1] = G_MAXSIZE - 8; }),
              HasSubstr("points past"));
  EXPECT_THAT(with_meta([](GstVideoMeta& meta) { meta.stride[0] = G_MAXINT; }),
              HasSubstr("points past"));
  EXPECT_THAT(with_meta([](GstVideoMeta& meta) { meta.stride[0] = G_MININT; }),
              HasSubstr("points past"));
  EXPECT_THAT(with_meta([](GstVideoMeta& meta) { meta.stride[0] = 63; }),
              HasSubstr("shorter than a row"));
  EXPECT_THAT(with_meta([](GstVideoMeta& meta) { meta.format = GST_VIDEO_FORMAT_NV12; }),
              HasSubstr("does not fit the caps"));
  EXPECT_THAT(with_meta([](GstVideoMeta& meta) { meta.height = 47; }),
              HasSubstr("does not fit the caps"));
}

TEST_P(Layouts, RandomLayoutsGiveTheReferenceOrAnError) {
  const Harness harness(with_backend("cudavflip"));
  const std::vector<std::string> formats = template_formats("cudavflip");
  int refused = 0;
  const int rounds = long_tests() ? 3000 : 300;
  for (int round = 0; round < rounds; ++round) {
    const Spec spec{pick_from(random_, formats), pick(random_, 1, 70), pick(random_, 1, 20)};
    Layout layout = Layout::padded(spec, random_, 1);
    const int victim = pick(random_, 0, spec.plane_count() - 1);
    layout.stride[victim] += pick(random_, 0, 2) == 0 ? pick(random_, -6, 6) : 0;
    layout.offset[victim] += pick(random_, 0, 2) == 0 ? pick(random_, 0, 40) : 0;
    layout.size -=
        pick(random_, 0, 2) == 0 ? std::min<gsize>(pick(random_, 0, 20), layout.size - 1) : 0;
    bool fits = true;
    for (int plane = 0; plane < spec.plane_count(); ++plane) {
      const gint64 first = static_cast<gint64>(layout.offset[plane]);
      const gint64 last = first + (gint64{spec.rows(plane) - 1} * layout.stride[plane]);
      fits = fits && std::abs(layout.stride[plane]) >= spec.row_bytes(plane) && last >= 0 &&
             std::max(first, last) + spec.row_bytes(plane) <= static_cast<gint64>(layout.size);
    }

    Buffer buffer(gst_buffer_new_allocate(nullptr, layout.size, nullptr));
    std::ranges::generate(Mapped(buffer.get(), GST_MAP_WRITE).bytes(),
                          [&] { return static_cast<std::uint8_t>(random_()); });
    add_video_meta(buffer.get(), spec, layout);
    harness.set_input(spec);
    if (fits) {
      const Image in = read_buffer(buffer.get(), spec);
      ASSERT_EQ(difference(harness.read(harness.pass(std::move(buffer))), reference::flip(in)), "");
    } else {
      ASSERT_EQ(harness.push(std::move(buffer)), GST_FLOW_ERROR) << spec;
      ASSERT_EQ(harness.errors().size(), ++refused);
    }
  }
  EXPECT_GT(refused, rounds / 10);
  EXPECT_LT(refused, rounds * 2 / 3);
}

TEST_P(Layouts, FramesPastTheLimitsAreRefusedByName) {
  const auto tiny = [] { return Buffer(gst_buffer_new_allocate(nullptr, 16, nullptr)); };
  EXPECT_THAT(refusal({"GRAY8", 32769, 1}, tiny()), HasSubstr("32768"));
  EXPECT_THAT(refusal({"GRAY8", 1, G_MAXINT}, tiny(), "cudagray"), HasSubstr("32768"));
  EXPECT_THAT(refusal({"RGBA", 32768, 32768}, tiny()), HasSubstr("1 GiB"));
  EXPECT_THAT(refusal({"RGBA", 16384, 16385}, tiny(), "cudaflip"), HasSubstr("1 GiB"));
}

TEST_P(Layouts, TheLongestSidesWork) {
  const Harness harness(with_backend("cudaflip video-direction=90r ! cudainvert"));
  for (const Spec& spec :
       {Spec{"RGBA", 32768, 1}, Spec{"RGBA", 1, 32768}, Spec{"GBRA", 32768, 1}}) {
    const Image in = Image::noise(spec, random_);
    EXPECT_EQ(difference(harness.pass(in), reference::invert(reference::flip(in, "90r"))), "");
  }
}

TEST_P(Layouts, TheLargestFrameWorks) {
  if (!long_tests()) {
    GTEST_SKIP() << "takes several GiB; set CUDAFILTERS_LONG_TESTS";
  }
  constexpr std::uint32_t kSide = 16384;
  constexpr std::uint32_t kOdd = 2654435761;  // Makes every pixel different.
  const Harness harness(with_backend("cudaflip video-direction=90r"));
  harness.set_input(Spec{"RGBA", kSide, kSide});
  Buffer in(gst_buffer_new_allocate(nullptr, gsize{4} * kSide * kSide, nullptr));
  std::generate_n(reinterpret_cast<std::uint32_t*>(Mapped(in.get(), GST_MAP_WRITE).data()),
                  kSide * kSide, [index = 0U]() mutable { return index++ * kOdd; });
  const Buffer out = harness.pass(std::move(in));
  const Mapped mapped(out.get(), GST_MAP_READ);
  const auto* pixels = reinterpret_cast<const std::uint32_t*>(mapped.data());
  std::size_t wrong = 0;
  for (std::uint32_t index = 0; index < kSide * kSide; ++index) {
    wrong +=
        pixels[index] != (((kSide - 1 - (index % kSide)) * kSide) + (index / kSide)) * kOdd ? 1 : 0;
  }
  EXPECT_EQ(wrong, 0U);
}

}  // namespace
}  // namespace test::layout_test
