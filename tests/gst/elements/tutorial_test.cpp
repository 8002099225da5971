// The examples of docs/tutorial.md. cudaaccent needs a place in ColourFunction, so only its
// function is tested here, and tests/scripts/packages builds the element in a clone. A reader who
// has followed the page has the function already.
#if __has_include("core/colour/accent.hpp")
#include "core/colour/accent.hpp"
#else
#include "docs/examples/accent.hpp"
#endif
#include "tests/support/filter_test.hpp"

namespace cudafilters {
GType register_threshold();
}  // namespace cudafilters

namespace test::tutorial_test {
namespace {

using Tutorial = FilterTest;
FOR_EACH_BACKEND(Tutorial);

TEST(TutorialFunction, KeepsRedAndMakesTheRestGray) {
  const auto same =
      cudafilters::ColourMatrix::between(cudafilters::unit_rgb(), cudafilters::unit_rgb());
  const cudafilters::Accent accent{.to_rgb = same, .from_rgb = same, .gain = 2};
  using Colour = cudafilters::Colour<float>;
  const auto expect = [&](const Colour& in, const Colour& expected) {
    const Colour out = accent(in);
    EXPECT_NEAR(out.first, expected.first, 1e-5);
    EXPECT_NEAR(out.second, expected.second, 1e-5);
    EXPECT_NEAR(out.third, expected.third, 1e-5);
  };
  expect({1, 0, 0}, {1, 0, 0});
  expect({0, 1, 0}, {0.587F, 0.587F, 0.587F});
  expect({0.25F, 0, 0}, {0.162375F, 0.037375F, 0.037375F});
}

TEST_P(Tutorial, TheThresholdWorksInEveryFormat) {
  // A reader may have put it in the plugin already.
  if (!ObjectPtr<GstElementFactory>(gst_element_factory_find("cudathreshold"))) {
    ASSERT_TRUE(gst_element_register(nullptr, "cudathreshold", GST_RANK_NONE,
                                     cudafilters::register_threshold()));
  }
  const Harness harness("cudathreshold level=100 backend=" +
                        std::string(on_device() ? "cuda" : "cpu"));
  for (const std::string& format : filter_formats()) {
    const Image in = noise({format, 37, 9});
    const Spec& spec = in.spec;
    const int black = spec.is_limited() ? 16 * spec.step() : 0;
    const int white = spec.is_limited() ? 235 * spec.step() : spec.max();
    Image expected = in;
    for (int index = 0; index < std::min(spec.components(), 3); ++index) {
      const int width = in.components[index].width;
      for (int at = 0; at < width * in.components[index].height; ++at) {
        const int level =
            in.value(index, at % width, at / width) < 100 * spec.step() ? black : white;
        expected.set_value(index, at % width, at / width,
                           spec.is_yuv() && index > 0 ? 128 * spec.step() : level);
      }
    }
    ASSERT_EQ(difference(harness.pass(in), expected), "");
  }
}

}  // namespace
}  // namespace test::tutorial_test
