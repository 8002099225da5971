// The lens and the blur weigh colours by alpha, alike on each backend and SIMD level.
#include <algorithm>

#include "core/image/box.hpp"
#include "core/ops/blur.hpp"
#include "core/ops/lens.hpp"
#include "tests/support/cutout.hpp"
#include "tests/support/operation_test.hpp"
#include "tests/support/reference_blur.hpp"
#include "tests/support/reference_lens.hpp"

namespace test::alpha_test {
namespace {

namespace cf = cudafilters;
using reference::BlurOptions;

/// In the order of cf::BlurMode and cf::BlurRegion.
constexpr std::array kModes{"gaussian", "sharpen", "pixelate"};
constexpr std::array kRegions{"all", "inside", "outside"};

/// Formats with alpha, and ones with the same colours and none.
constexpr auto kTwins =
    std::to_array<std::pair<const char*, const char*>>({{"RGBA", "RGBx"},
                                                        {"AYUV", "Y444"},
                                                        {"GBRA", "GBR"},
                                                        {"A420", "I420"},
                                                        {"BGR10A2_LE", "GBR_10LE"}});

class Alpha : public OperationTest {
 protected:
  bool one_in(int count) { return pick(random_, 1, count) == 1; }

  /// Often with whole words in a row, without which a GPU skips no tile at the picture's edge.
  Spec any_spec(const std::string& format, int width, int height) {
    alignment_ = one_in(4) ? 1 : 16;
    const int unit = one_in(2) ? 16 : 1;
    return {format, cf::round_up(pick(random_, 1, width), unit), pick(random_, 1, height)};
  }

  BlurOptions any_blur(const Spec& spec, double least_sigma, double most_sigma) {
    const int x = pick(random_, 0, spec.width - 1);
    const int y = pick(random_, 0, spec.height - 1);
    return {.mode = pick_from(random_, kModes),
            .sigma = std::uniform_real_distribution(least_sigma, most_sigma)(random_),
            .amount = pick(random_, 1, 30) / 10.0,
            .block_size = 2 * pick(random_, 1, one_in(4) ? 140 : 9),
            .region = one_in(2) ? "all" : pick_from(random_, kRegions),
            .boxes = {{x, y, pick(random_, 1, spec.width - x), pick(random_, 1, spec.height - y)}},
            .interlaced = one_in(3)};
  }

  Image blurred(const Image& in, const BlurOptions& options) {
    const cf::BlurSettings settings{
        .mode = static_cast<cf::BlurMode>(std::ranges::find(kModes, options.mode) - kModes.begin()),
        .sigma = options.sigma,
        .amount = options.amount,
        .block_size = options.block_size,
        .region = static_cast<cf::BlurRegion>(std::ranges::find(kRegions, options.region) -
                                              kRegions.begin())};
    const auto [x, y, width, height] = options.boxes[0];
    const cf::Picture picture = picture_of(in.spec);
    const std::array boxes{cf::Box{x, y, width, height}.within(picture.bounds())};
    return run(cf::blur_operation(picture, settings, boxes, options.interlaced), &in, in.spec);
  }

  void check_blur(const Spec& spec, double least_sigma, double most_sigma) {
    const Image in = cutout(spec, random_);
    const BlurOptions options = any_blur(spec, least_sigma, most_sigma);
    const double tolerance = options.sigma > 8 ? spec.max() / 255.0 : 1;
    EXPECT_EQ(difference(blurred(in, options), reference::blur(in, options),
                         options.mode == "pixelate" ? 0.501 : tolerance),
              "")
        << options.mode << ' ' << options.sigma << ' ' << options.amount << ' '
        << options.block_size << ' ' << options.region << ' ' << options.interlaced;
  }

  Image undistorted(const Image& in, std::uint32_t border) {
    const auto calibration =
        cf::Calibration::from_lists("90,92,40,9", "-0.1,0.05,0.01,0.02", cf::LensModel::brown);
    return run(cf::undistortion(calibration, picture_of(in.spec), 0.9).operation(border), &in,
               in.spec);
  }

  /// An opaque picture gets from `filter` what the same colours do in a format without alpha.
  template <class Filter>
  void expect_twins_alike(const Filter& filter_for) {
    for (const auto& [format, twin] : kTwins) {
      const Image in = opaque_noise(any_spec(format, 150, 40), random_);
      Image bare({twin, in.spec.width, in.spec.height});
      std::copy_n(in.components.begin(), 3, bare.components.begin());
      const auto filter = filter_for(in.spec);
      Image expected = in;
      std::copy_n(filter(bare).components.begin(), 3, expected.components.begin());
      EXPECT_EQ(difference(filter(in), expected), "");
    }
  }

  const std::vector<std::string> formats_ = with_alpha(known_formats(cf::common_formats()));
};

FOR_EACH_PIXEL_BACKEND(Alpha);

TEST_P(Alpha, BlurInEveryFormat) {
  for (const std::string& format : formats_) {
    for (int round = 0; round < (format == "A420" ? 60 : 8); ++round) {
      check_blur(any_spec(format, 70, 30), 0.2, 5);
    }
  }
}

TEST_P(Alpha, BlurAcrossTilesAndBands) {
  for (const char* format : {"RGBA", "AYUV", "A420", "ARGB64"}) {
    // A GPU has one loop for a sigma of up to 2, and another for the rest.
    for (const double sigma : {0.5, 1.5, 2.1, 4.0}) {
      check_blur(any_spec(format, 1100, 120), sigma, sigma + 0.5);
    }
  }
}

TEST_P(Alpha, BlurWithLongKernelsAndOnACoarseGrid) {
  for (const std::string& format : formats_) {
    for (const double sigma : {4, 12, 49}) {
      check_blur(any_spec(format, 500, 6), sigma, sigma + 8);
      check_blur(any_spec(format, 6, 500), sigma, sigma + 8);
    }
  }
}

TEST_P(Alpha, BlurGivesAnOpaquePicturePlainWeights) {
  for (const double sigma : {0.3, 0.8, 1.5, 3.0, 9.0, 16.0, 49.0, 70.0}) {
    expect_twins_alike([&](const Spec& spec) {
      return [this, options = any_blur(spec, sigma, 1.2 * sigma)](const Image& in) {
        return blurred(in, options);
      };
    });
  }
}

TEST_P(Alpha, LensInEveryFormat) {
  for (const std::string& format : formats_) {
    for (const std::uint32_t border : {0xff204060U, 0x00ff0000U, 0x8000ff00U}) {
      const Image in = cutout(any_spec(format, 300, 30), random_);
      const reference::LensOptions options{.camera = {90, 92, 40, 9},
                                           .distortion = {-0.1, 0.05, 0.01, 0.02},
                                           .zoom = 0.9,
                                           .border_color = border};
      EXPECT_EQ(difference(undistorted(in, border), undistortion_bounds(in, options)), "");
    }
  }
}

TEST_P(Alpha, LensGivesAnOpaquePicturePlainWeights) {
  expect_twins_alike([&](const Spec& /*spec*/) {
    return [this](const Image& in) { return undistorted(in, 0xff204060); };
  });
}

}  // namespace
}  // namespace test::alpha_test
