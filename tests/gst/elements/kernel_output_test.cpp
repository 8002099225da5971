// cudakernel's output size and format.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/kernel_test.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/reference_convert.hpp"
#include "tests/support/regions.hpp"

namespace test::kernel_output_test {
namespace {

using testing::HasSubstr;

std::string shape_of(const Image& image) {
  return image.spec.format + ' ' + std::to_string(image.spec.width) + 'x' +
         std::to_string(image.spec.height);
}

using KernelOutput = KernelTest;
FOR_EACH_DEVICE(KernelOutput);

TEST_P(KernelOutput, FollowsEachPropertyWhilePlaying) {
  const Harness harness(running("return in(x, y);") + " output-width=40");
  const Image in = noise({"NV12", 64, 48});
  const auto after_setting = [&](const char* property, const char* value) {
    harness.set("cudakernel", property, value);
    return shape_of(harness.pass(in));
  };
  EXPECT_EQ(shape_of(harness.pass(in)), "NV12 40x48");
  EXPECT_EQ(after_setting("output-height", "721"), "NV12 40x721");
  EXPECT_EQ(harness.output_field("colorimetry"), "bt601");
  EXPECT_EQ(harness.output_field("pixel-aspect-ratio"), "1/1");
  EXPECT_EQ(after_setting("output-format", "BGRx"), "BGRx 40x721");
  EXPECT_EQ(after_setting("output-width", "0"), "BGRx 64x721");
  EXPECT_EQ(after_setting("output-height", "0"), "BGRx 64x48");

  EXPECT_EQ(after_setting("output-format", "bgrx"), "BGRx 64x48");
  EXPECT_EQ(shape_of(harness.pass(in)), "BGRx 64x48");
  ASSERT_EQ(harness.warnings().size(), 1U);
  EXPECT_THAT(harness.warnings()[0].text, HasSubstr("output-format=bgrx"));
  EXPECT_EQ(after_setting("output-format", ""), "NV12 64x48");
}

TEST_P(KernelOutput, UpstreamIsFreeWhereTheOutputIsFixed) {
  Pipeline pipeline("videotestsrc num-buffers=2 ! video/x-raw,format=YUY2,width=32 ! " +
                    running("return in(x, y);") +
                    " output-width=100 output-format=RGB ! "
                    "video/x-raw,format=RGB,width=100,height=18 ! fakesink");
  EXPECT_TRUE(pipeline.run()) << pipeline.error_text();
}

TEST_P(KernelOutput, RegionsScaleWithThePicture) {
  const Harness harness(running("return in(x / 2, y);") + " output-width=128");
  const Image in({"GRAY8", 64, 48});
  harness.set_input(in.spec);
  Buffer buffer = make_buffer(in);
  add_regions(buffer.get(), {{4, 5, 6, 7}});
  const Buffer out = harness.pass(std::move(buffer));
  const auto* box = gst_buffer_get_video_region_of_interest_meta(out.get());
  ASSERT_NE(box, nullptr);
  EXPECT_THAT((std::array{box->x, box->y, box->w, box->h}), testing::ElementsAre(8, 5, 12, 7));
}

TEST(KernelSettings, AFormatThatCannotBeWrittenIsAnErrorAtStart) {
  for (const std::string format : {"rgb", "v210"}) {
    Pipeline pipeline("videotestsrc num-buffers=1 ! cudakernel backend=cpu output-format=" +
                      format + " ! fakesink");
    EXPECT_FALSE(pipeline.run());
    EXPECT_THAT(pipeline.error_text(), HasSubstr("output-format=" + format));
  }
}

TEST(KernelSettings, WithNoFunctionFramesAreConvertedToTheOutput) {
  Random random(3);
  const Image in = Image::noise({"RGB", 30, 20}, random);
  const Harness harness("cudakernel backend=cpu output-format=BGRA output-width=15");
  EXPECT_EQ(
      reference::difference(harness.pass(in), reference::convert(in, {"BGRA", 15, 20}, {}), 1), "");
}

using KernelShapes = KernelTest;
FOR_BACKENDS(KernelShapes, "cuda");

TEST_P(KernelShapes, AnyFormatIsWrittenAtAnotherSize) {
  const Harness harness(running("return in(x / 2, (p.height - 1 - y) / 2);") +
                        " output-width=67 output-height=36");
  // In blocks of 2x2, so that subsampled chroma has one right value.
  const Image in = noise({"RGBA", 34, 18});
  for (const std::string& format : filter_formats()) {
    harness.set("cudakernel", "output-format", format);
    const Image out = harness.pass(in);
    Image expected({format, 67, 36});
    for (int index = 0; index < expected.spec.components(); ++index) {
      const Component& samples = expected.components[index];
      for (int at = 0; at < samples.width * samples.height; ++at) {
        const int column = at % samples.width;
        const int row = at / samples.width;
        const auto value = [&](int of) {
          return in.value(of, samples.width == 67 ? column / 2 : column,
                          17 - (samples.height == 36 ? row / 2 : row)) /
                 255.0;
        };
        const double alpha = reference::has_alpha(expected.spec) ? value(3) : 1;
        const double level = reference::level_of(
            index == 3
                ? alpha
                : reference::from_rgb({value(0), value(1), value(2)}, expected.spec, {})[index],
            expected.spec, index);
        expected.set_value(index, column, row, static_cast<int>(std::lround(level)));
      }
    }
    // One level, which P010 and P012 store in the high bits.
    const int level = 1 << expected.spec.description().shift[0];
    ASSERT_EQ(difference(out, expected, format.starts_with('P') ? level : 1), "");
  }
}

TEST_P(KernelShapes, ThePreviousOutputHasTheOutputsSizeAndFormat) {
  const Harness harness(
      running("return p.previous(x - 1, y) + float4{p.previous.width / 255.0F, 0, 0, 0};") +
      " previous=output output-format=RGB output-width=3");
  Image in({"GRAY8", 2, 1});
  in.components[0].words = {10, 20};
  EXPECT_THAT(harness.pass(in).components[0].words, testing::ElementsAre(12, 12, 22));
  const Image second = harness.pass(in);
  EXPECT_THAT(second.components[0].words, testing::ElementsAre(15, 15, 15));
  EXPECT_THAT(second.components[1].words, testing::ElementsAre(10, 10, 10));
}

}  // namespace
}  // namespace test::kernel_output_test
