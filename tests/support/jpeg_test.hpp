#pragma once

#include <string>

#include "tests/support/backends.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/jpeg.hpp"

namespace test {

/// A chain that has been given the plainest caps.
struct JpegHarness : Harness {
  explicit JpegHarness(const std::string& chain = "cudajpegdec", const std::string& output = "")
      : Harness(chain, output) {
    set_input("image/jpeg");
  }

  [[nodiscard]] guint frames_out() const { return gst_harness_buffers_received(get()); }
};

/// The simulated device decodes with libjpeg, so only a GPU says anything of nvJPEG.
class JpegTest : public BackendTest {
 protected:
  static constexpr int kTolerance = 2;

  void SetUp() override {
    BackendTest::SetUp();
#ifndef HAVE_NVJPEG
    if (on_real_gpu() && !IsSkipped()) {
      GTEST_SKIP() << "needs a build with nvJPEG for the GPU";
    }
#endif
  }

  /// What libjpeg makes of it.
  static Image expected(const Bytes& jpeg, const std::string& format = "Y42B") {
    const std::vector<Component> components = decode_jpeg(jpeg).value();
    Image image({format, components[0].width, components[0].height});
    image.components = components;
    return image;
  }

  /// Empty if the harness gives that picture, in that format.
  static std::string mistakes(const Harness& harness, const Bytes& jpeg,
                              const std::string& format = "Y42B") {
    const Image image = harness.read(harness.pass(make_buffer(jpeg)));
    return image.spec.format != format ? "it is " + image.spec.format
                                       : difference(image, expected(jpeg, format), kTolerance);
  }

  /// Whatever becomes of a frame with wrong bytes in its tables or its data, the next is right.
  static void expect_noise_to_pass() {
    using Coding = JpegStyle::Coding;
    const JpegHarness harness;
    Random random(1);
    for (int trial = 0; trial < (on_real_gpu() ? 1000 : 200); ++trial) {
      const Coding coding = trial % 3 == 0 ? Coding::progressive : Coding::baseline;
      Bytes jpeg = make_jpeg(150, 91, {.coding = coding, .restart_interval = trial % 2 * 5}, trial);
      const int first = static_cast<int>(find_marker(jpeg, 0xc4));
      const int last = trial % 5 < 2 ? first + 450 : static_cast<int>(jpeg.size()) - 1;
      for (int change = pick(random, 1, 4); change > 0; --change) {
        jpeg[pick(random, first, last)] = pick(random, 0, 255);
      }
      ASSERT_EQ(harness.push(make_buffer(jpeg)), GST_FLOW_OK)
          << trial << ' ' << harness.error_text();
      const Buffer if_any(gst_harness_try_pull(harness.get()));
      ASSERT_EQ(mistakes(harness, make_jpeg(150, 91, {.coding = coding}, trial)), "") << trial;
    }
  }
};

}  // namespace test
