// The camera's operations give the same bytes at each SIMD level and on a GPU, which `run` checks.
// The elements' tests hold those bytes against the reference.
#include "core/files/cube.hpp"
#include "core/ops/balance.hpp"
#include "core/ops/blur.hpp"
#include "core/ops/demosaic.hpp"
#include "core/ops/lens.hpp"
#include "core/ops/lookup.hpp"
#include "tests/support/cutout.hpp"
#include "tests/support/operation_test.hpp"

namespace test::camera_operations_test {
namespace {

namespace cf = cudafilters;

class CameraOperations : public OperationTest {
 protected:
  /// The widths are on both sides of each size of vector.
  Spec next_spec(const std::string& format) {
    alignment_ = pick_from(random_, std::array{1, 16});
    return {format, pick_from(random_, std::array{4, 7, 16, 17, 33, 63, 64, 131}),
            pick(random_, 4, 19)};
  }

  template <class Plan>
  void sweep(const Plan& plan) {
    for (const std::string& format : known_formats(cf::common_formats())) {
      const Image in = Image::noise(next_spec(format), random_);
      EXPECT_NE(difference(run(plan(picture_of(in.spec)), &in, in.spec), in), "") << in.spec;
    }
  }

  float any_share() { return static_cast<float>(pick(random_, 0, 1000)) / 1000; }
};

FOR_EACH_PIXEL_BACKEND(CameraOperations);

TEST_P(CameraOperations, Balance) {
  for (const double gamma : {1.0, 2.2}) {
    sweep([&](const cf::Picture& picture) {
      return cf::balance_operation(
          picture, {.black_point = 0.1, .gamma = gamma, .hue = 0.2, .saturation = 1.3});
    });
  }
}

TEST_P(CameraOperations, Lookup) {
  cf::Cube cube{.curves = {.size = 9}, .lattice = {.size = 5}};
  cube.curves.entries.resize(9);
  cube.lattice.entries.resize(125);
  for (cf::Cube::Table* table : {&cube.curves, &cube.lattice}) {
    for (auto& entry : table->entries) {
      entry = {any_share(), any_share(), any_share()};
    }
  }
  const cf::LookupTables tables = cf::LookupTables::of(cube);
  for (const auto method : {cf::Interpolation::tetrahedral, cf::Interpolation::trilinear}) {
    sweep([&](const cf::Picture& picture) {
      return cf::lookup_operation(picture, tables, method, 0.8);
    });
  }
}

TEST_P(CameraOperations, Lens) {
  for (const auto model : {cf::LensModel::brown, cf::LensModel::fisheye}) {
    const auto calibration = cf::Calibration::from_lists("40,42,9,5", "-0.3,0.1,0.01,0.02", model);
    sweep([&](const cf::Picture& picture) {
      return cf::undistortion(calibration, picture, 0.8).operation(0xff204060);
    });
  }
}

TEST_P(CameraOperations, Blur) {
  const std::array boxes{cf::Rect{1, 1, 2, 2}};
  for (const auto mode : {cf::BlurMode::gaussian, cf::BlurMode::sharpen, cf::BlurMode::pixelate,
                          cf::BlurMode::fill}) {
    sweep([&](const cf::Picture& picture) {
      const cf::BlurSettings settings{
          .mode = mode,
          .sigma = 1 + (4 * any_share()),
          .block_size = 2 * pick(random_, 1, 9),
          .region = pick_from(random_, std::array{cf::BlurRegion::all, cf::BlurRegion::inside,
                                                  cf::BlurRegion::outside})};
      return cf::blur_operation(picture, settings, boxes, false);
    });
  }
}

TEST_P(CameraOperations, BlurOnACoarseGrid) {
  const std::array boxes{cf::Rect{1, 1, 2, 2}};
  for (const auto mode : {cf::BlurMode::gaussian, cf::BlurMode::sharpen, cf::BlurMode::pixelate}) {
    const auto plan = [&](const cf::Picture& picture) {
      const cf::BlurSettings settings{
          .mode = mode,
          .sigma = 65 + (20 * any_share()),
          .amount = 1 + (9 * any_share()),
          .block_size = 258,
          .region = pick_from(random_, std::array{cf::BlurRegion::all, cf::BlurRegion::inside,
                                                  cf::BlurRegion::outside})};
      return cf::blur_operation(picture, settings, boxes, pick(random_, 0, 1) == 0);
    };
    sweep(plan);
    // Tall enough for bands, each of which has only the rows that it asks for.
    for (const char* format : {"NV12", "UYVY", "A420"}) {
      const Image in = Image::noise({format, 21, 1400}, random_);
      EXPECT_NE(difference(run(plan(picture_of(in.spec)), &in, in.spec), in), "") << in.spec;
    }
  }
}

// A GPU sums and enlarges aligned rows a word at a time, in blocks of up to 2048 bytes.
TEST_P(CameraOperations, BlurOnACoarseGridAcrossBlocksOfWords) {
  alignment_ = 16;
  for (const char* format :
       {"NV12", "I420", "YUY2", "RGB", "xBGR", "RGBA", "P010_10LE", "I420_10BE", "ARGB64"}) {
    for (const auto mode :
         {cf::BlurMode::gaussian, cf::BlurMode::sharpen, cf::BlurMode::pixelate}) {
      const Spec spec{format, pick(random_, 2050, 2300), 4 * pick(random_, 1, 20)};
      const bool is_opaque = spec.components() == 4 && pick(random_, 0, 1) == 0;
      const Image in = is_opaque ? opaque_noise(spec, random_) : Image::noise(spec, random_);
      const std::array boxes{cf::Rect{pick(random_, 0, 500), 1, 1500, spec.height - 2}};
      const cf::BlurSettings settings{
          .mode = mode,
          .sigma = 12.1 * std::pow(84, std::pow(any_share(), 2)),
          .block_size = pick(random_, 2, pick(random_, 0, 1) == 0 ? 20 : 900),
          .region = pick_from(random_, std::array{cf::BlurRegion::all, cf::BlurRegion::inside,
                                                  cf::BlurRegion::outside})};
      const cf::Operation operation =
          cf::blur_operation(picture_of(spec), settings, boxes, pick(random_, 0, 2) == 0);
      EXPECT_NE(difference(run(operation, &in, spec), in), "") << spec;
    }
  }
}

TEST_P(CameraOperations, Demosaic) {
  for (const std::string& format : known_formats(cf::common_formats())) {
    if (cf::find_format(format)->family() != cf::Family::rgb) {
      continue;
    }
    for (const auto& [sensor, depth] : {std::pair{"GRAY8", 8}, {"GRAY16_LE", 16}}) {
      const Image in = Image::noise(next_spec(sensor), random_);
      const Spec out{format, in.spec.width, in.spec.height};
      const cf::DemosaicSettings settings{
          .black_level = pick_from(random_, std::array{0, 16}),
          .red_gain = pick_from(random_, std::array{1.0, 1.6}),
          .method =
              pick_from(random_, std::array{cf::Demosaicing::malvar, cf::Demosaicing::bilinear}),
          .transfer = pick_from(random_, std::array{cf::Transfer::none, cf::Transfer::srgb})};
      const cf::Bayer bayer{pick(random_, 0, 1), pick(random_, 0, 1), depth};
      run(cf::demosaic_operation(picture_of(in.spec), bayer, picture_of(out), settings), &in, out);
    }
  }
}

}  // namespace
}  // namespace test::camera_operations_test
