#pragma once

#include <string>

#include "tests/support/backends.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/jpeg.hpp"

namespace test {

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
};

/// A chain that has been given the plainest caps.
struct JpegHarness : Harness {
  explicit JpegHarness(const std::string& chain = "cudajpegdec", const std::string& output = "")
      : Harness(chain, output) {
    set_input("image/jpeg");
  }

  [[nodiscard]] guint frames_out() const { return gst_harness_buffers_received(get()); }
};

}  // namespace test
