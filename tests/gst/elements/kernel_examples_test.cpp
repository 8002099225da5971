// The functions in docs/examples/kernels, on a real GPU.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/kernel_test.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/regions.hpp"

namespace test::kernel_examples_test {
namespace {

using KernelExamples = KernelTest;
FOR_BACKENDS(KernelExamples, "cuda");

/// A picture whose samples are `level(component, x, y)`, rounded.
template <class Level>
Image painted(const Spec& spec, const Level& level) {
  Image image(spec);
  for (int index = 0; index < spec.components(); ++index) {
    for (int y = 0; y < spec.height; ++y) {
      for (int x = 0; x < spec.width; ++x) {
        image.set_value(index, x, y, static_cast<int>(std::lround(level(index, x, y))));
      }
    }
  }
  return image;
}

/// Of an RGB picture, in levels.
double luma(const Image& image, int x, int y) {
  return (0.299 * image.value(0, x, y)) + (0.587 * image.value(1, x, y)) +
         (0.114 * image.value(2, x, y));
}

TEST_P(KernelExamples, TheFlipExampleEqualsTheElementInAChain) {
  const Harness harness("cudainvert ! video/x-raw ! " + example("vflip.cu") +
                        " ! video/x-raw ! cudainvert");
  for (const Spec& spec : {Spec{"RGB", 67, 35}, Spec{"NV12", 1920, 1080}, Spec{"P010_10LE", 64, 48},
                           Spec{"GRAY8", 5, 3}}) {
    const Image in = noise(spec);
    EXPECT_EQ(
        difference(harness.pass(in), reference::invert(reference::flip(reference::invert(in)))),
        "");
  }
  EXPECT_EQ(harness.stats("cudakernel").uploaded + harness.stats("cudakernel").downloaded, 0U);
}

TEST_P(KernelExamples, TheGrayAndGradientExamplesAreWithinALevelOfTheirElements) {
  for (const char* format : {"BGRA", "I420"}) {
    const Image in = noise({format, 130, 70});
    EXPECT_EQ(difference(Harness(example("gray.cu")).pass(in), reference::gray(in, in.spec), 1),
              "");
    EXPECT_EQ(difference(Harness(example("gradient.cu")).pass(in), reference::gradient(in.spec), 1),
              "");
  }
}

TEST_P(KernelExamples, SobelMatchesAReference) {
  const Image in = noise({"GRAY8", 131, 77});
  Image expected(in.spec);
  for (int y = 0; y < 77; ++y) {
    for (int x = 0; x < 131; ++x) {
      double across = 0;
      double down = 0;
      for (int dy = -1; dy <= 1; ++dy) {
        for (int dx = -1; dx <= 1; ++dx) {
          const int value = in.value(0, std::clamp(x + dx, 0, 130), std::clamp(y + dy, 0, 76));
          across += value * dx * (2 - std::abs(dy));
          down += value * dy * (2 - std::abs(dx));
        }
      }
      expected.set_value(
          0, x, y, std::min(static_cast<int>(std::lround(2 * std::hypot(across, down) / 4)), 255));
    }
  }
  EXPECT_EQ(difference(Harness(example("sobel.cu") + " v0=2").pass(in), expected, 1), "");
}

TEST_P(KernelExamples, TheGradientHasTheSourcesBytes) {
  for (const Spec& spec : {Spec{"RGB", 1440, 720}, Spec{"BGRA", 131, 77}}) {
    EXPECT_EQ(
        difference(Harness(example("gradient.cu")).pass(Image(spec)), reference::gradient(spec)),
        "");
  }
}

TEST_P(KernelExamples, MotionMarksAndCountsWhatChanged) {
  // No difference of two lumas is within a rounding error of this.
  constexpr double kThreshold = 50.0005;
  const Harness harness(example("motion.cu") + " previous=input results=1");
  g_object_set(harness.element("cudakernel"), "v0", kThreshold / 255, nullptr);
  const Spec spec{"RGB", 131, 77};
  Image before = noise(spec);
  EXPECT_EQ(difference(harness.pass(before), before), "");
  EXPECT_THAT(results(harness), testing::ElementsAre(0));
  for (int frame = 0; frame < 3; ++frame) {
    const Image now = noise(spec);
    int moved = 0;
    const Image expected = painted(spec, [&](int index, int x, int y) {
      if (std::abs(luma(now, x, y) - luma(before, x, y)) < kThreshold) {
        return now.value(index, x, y);
      }
      moved += index == 0 ? 1 : 0;
      return index == 0 ? 255 : 0;
    });
    EXPECT_EQ(difference(harness.pass(now), expected), "");
    EXPECT_THAT(results(harness), testing::ElementsAre(moved));
    before = now;
  }
}

TEST_P(KernelExamples, DenoisingBlendsWithTheLastOutput) {
  const Harness harness(example("denoise.cu") + " previous=output");
  const Spec spec{"RGB", 131, 77};
  Image before = harness.pass(noise(spec));
  for (int frame = 0; frame < 4; ++frame) {
    const Image now = noise(spec);
    const Image expected = painted(spec, [&](int index, int x, int y) {
      const double motion = std::abs(luma(now, x, y) - luma(before, x, y)) / 255 / 0.4;
      return std::lerp(before.value(index, x, y), now.value(index, x, y),
                       std::clamp(motion, 0.2, 1.0));
    });
    before = harness.pass(now);
    EXPECT_EQ(difference(before, expected, 1), "");
  }
}

TEST_P(KernelExamples, TheHistogramCountsEachPixelOnce) {
  const Harness harness(example("histogram.cu") + " results=256");
  for (const Spec& spec : {Spec{"GRAY8", 1931, 1077}, Spec{"NV12", 131, 77, Levels::full},
                           Spec{"YUY2", 33, 5, Levels::full}}) {
    const Image in = noise(spec);
    std::vector<float> expected(256);
    for (const int level : in.components[0].words) {
      ++expected[level];
    }
    EXPECT_EQ(difference(harness.pass(in), in), "");
    EXPECT_EQ(results(harness), expected) << spec;
  }
}

TEST_P(KernelExamples, FalseColourSpreadsAFilesColoursOverTheLevels) {
  const ScratchDirectory files;
  std::string palette(3 * 6, 0);
  std::ranges::generate(palette, [&] { return static_cast<char>(random_()); });
  const Harness harness(example("false_colour.cu") +
                        " output-format=RGB data-location=" + files.write("palette.rgb", palette));
  const Image in = noise({"GRAY16_LE", 131, 77});
  const Image expected = painted({"RGB", 131, 77}, [&](int index, int x, int y) {
    const double place = in.value(0, x, y) * 5 / 65535.0;
    const auto entry = [&](double at) -> double {
      return static_cast<std::uint8_t>(palette[(3 * static_cast<int>(at)) + index]);
    };
    return std::lerp(entry(std::floor(place)), entry(std::ceil(place)), place - std::floor(place));
  });
  EXPECT_EQ(difference(harness.pass(in), expected, 1), "");
}

TEST_P(KernelExamples, OutlinesLieJustInsideTheRegions) {
  const Harness harness(example("outline.cu") + " v0=3");
  const Image in = noise({"RGB", 131, 77});
  Image expected = in;
  const Boxes boxes{{10, 5, 40, 30}, {30, 20, 101, 57}, {100, 2, 4, 4}};
  for (const auto& [left, top, width, height] : boxes) {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        for (int index = 0; index < 3 && (x < 3 || y < 3 || x >= width - 3 || y >= height - 3);
             ++index) {
          expected.set_value(index, static_cast<int>(left + x), static_cast<int>(top + y),
                             index == 1 ? 255 : 0);
        }
      }
    }
  }
  harness.set_input(in.spec);
  Buffer buffer = make_buffer(in);
  add_regions(buffer.get(), boxes);
  EXPECT_EQ(difference(harness.read(harness.pass(std::move(buffer))), expected), "");
  EXPECT_EQ(difference(harness.pass(in), in), "");
}

}  // namespace
}  // namespace test::kernel_examples_test
