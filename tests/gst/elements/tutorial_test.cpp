// The element that docs/tutorial.md builds.
#include "tests/support/filter_test.hpp"

namespace cudafilters {
GType register_threshold();
}  // namespace cudafilters

namespace test::tutorial_test {
namespace {

using Tutorial = FilterTest;
FOR_EACH_BACKEND(Tutorial);

TEST_P(Tutorial, ItsElementWorksInEveryFormat) {
  // A reader who has followed the page has it in the plugin already.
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
