// Each backend and each SIMD level against the reference, on noise, between guard bytes.
#include "core/ops/operations.hpp"

#include <hwy/highway.h>
#include <hwy/targets.h>

#include <functional>
#include <map>

#include "core/plan/bands.hpp"
#include "cpu/backend.hpp"
#include "cuda/open.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/reference.hpp"

namespace test {
namespace {

namespace cf = cudafilters;

constexpr std::uint8_t kGuard = 0xa5;

/// On both sides of every vector, run, tile and block size.
constexpr std::array kWidths{1,  2,  3,  4,  5,  6,  7,   8,   9,   15,  16,  17,  31,
                             32, 33, 48, 63, 64, 65, 127, 128, 129, 260, 511, 512, 513};

std::vector<std::string> backend_names() {
  std::vector<std::string> names{"cuda"};
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    names.emplace_back(hwy::TargetName(target));
  }
  return names;
}

std::vector<std::string> known_formats() {
  std::vector<std::string> names;
  for (const cf::Format& format : cf::all_formats()) {
    const std::string name(format.name);
    if (gst_video_format_from_string(name.c_str()) != GST_VIDEO_FORMAT_UNKNOWN) {
      names.push_back(name);
    }
  }
  return names;
}

cf::Picture picture_of(const Spec& spec) {
  return {cf::find_format(spec.format), spec.width, spec.height,
          spec.is_limited() ? cf::Range::limited : cf::Range::full};
}

cf::Planes planes_of(std::uint8_t* bytes, const Layout& layout) {
  cf::Planes planes{};
  for (int plane = 0; plane < cf::kMaxPlanes; ++plane) {
    planes[plane] = {bytes + layout.offset[plane], layout.stride[plane]};
  }
  return planes;
}

cf::Orientation orientation_of(const std::string& direction) {
  const std::map<std::string, cf::Orientation> orientations{
      {"identity", {false, false, false}}, {"90r", {false, true, true}},
      {"180", {true, true, false}},        {"90l", {true, false, true}},
      {"horiz", {true, false, false}},     {"vert", {false, true, false}},
      {"ul-lr", {false, false, true}},     {"ur-ll", {true, true, true}}};
  return orientations.at(direction);
}

class Operations : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda") {
      SKIP_WITHOUT_GPU();
      device_ = cf::cuda::open_primary(0);
    }
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
      if (GetParam() == hwy::TargetName(target)) {
        hwy::SetSupportedTargetsForTest(target);
      }
    }
  }

  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  /// Calls `check` for each format at each width: with rows that allow the widest accesses, and at
  /// some widths also with rows at odd addresses.
  void sweep(const std::function<void(const Spec&)>& check) {
    for (const std::string& format : known_formats()) {
      for (const int width : kWidths) {
        alignment_ = pick(random_, 0, 3) == 0 ? 1 : 16;
        const int height = pick_from(random_, std::array{1, 2, 3, 4, 5, 17});
        check(
            {format, width, height, pick_from(random_, std::array{Levels::full, Levels::limited})});
        if (HasFailure()) {
          return;
        }
      }
    }
  }

  void expect_result(const cf::Operation& operation, const Image* in, const Image& expected,
                     int tolerance = 0) {
    const Layout in_layout =
        in != nullptr ? Layout::padded(in->spec, random_, alignment_) : Layout{.size = 1};
    const Layout out_layout = Layout::padded(expected.spec, random_, alignment_);
    Bytes input(in_layout.size, 0x3c);
    Bytes output(out_layout.size, kGuard);
    if (in != nullptr) {
      in->write(input.data(), in_layout);
    }
    if (device_) {
      run_on_gpu(operation, input, in_layout, output, out_layout);
    } else {
      cf::cpu::run(operation, read_only(planes_of(input.data(), in_layout)),
                   planes_of(output.data(), out_layout), workers_, 3);
    }
    EXPECT_EQ(
        difference(Image::read(expected.spec, output.data(), out_layout), expected, tolerance), "");
    EXPECT_EQ(damage_outside(expected.spec, output, out_layout, kGuard), "") << expected.spec;
  }

  void expect_gray(const Image& in, const Spec& out, const std::string& matrix = "bt601") {
    const std::map<std::string, cf::GrayWeights> weights{
        {"bt601", cf::kBt601Weights}, {"bt709", cf::kBt709Weights}, {"bt2020", cf::kBt2020Weights}};
    SCOPED_TRACE(testing::Message() << in.spec << " " << matrix);
    expect_result(cf::gray_operation(picture_of(in.spec), picture_of(out), weights.at(matrix)), &in,
                  reference::gray(in, out, matrix));
  }

  void expect_flips(const Spec& spec) {
    const Image in = Image::noise(spec, random_);
    for (const char* direction : reference::kDirections) {
      SCOPED_TRACE(direction);
      expect_result(cf::flip_operation(picture_of(spec), orientation_of(direction)), &in,
                    reference::flip(in, direction));
    }
  }

  void expect_invert(const Image& in) {
    expect_result(cf::invert_operation(picture_of(in.spec)), &in, reference::invert(in));
  }

  Random random_{20240229};
  int alignment_ = 16;

 private:
  /// Each block is allocated at its exact size, so that compute-sanitizer sees a stray access.
  void run_on_gpu(const cf::Operation& operation, Bytes& input, const Layout& in_layout,
                  Bytes& output, const Layout& out_layout) {
    const auto whole = [](const Bytes& bytes) {
      return cf::Extent{static_cast<int>(bytes.size()), 1};
    };
    const auto send = [&](Bytes& bytes) {
      cf::DeviceMemory memory(device_->allocate(whole(bytes)).data, {device_.get()});
      const int size = whole(bytes).row_bytes;
      device_->upload({bytes.data(), size}, {memory.get(), size}, whole(bytes), nullptr);
      return memory;
    };
    const cf::DeviceMemory in = send(input);
    const cf::DeviceMemory out = send(output);
    std::vector<cf::Band> bands;
    for (const cf::Pass& pass : operation.passes) {
      cf::cut_pass(operation, pass, pick(random_, 1, 3), bands);
    }
    std::vector<cf::Task> tasks;
    tasks.reserve(bands.size());
    for (const cf::Band& band : bands) {
      tasks.emplace_back(*band.pass, band.area, read_only(planes_of(in.get(), in_layout)),
                         planes_of(out.get(), out_layout));
    }
    device_->launch(tasks, nullptr);
    const int size = whole(output).row_bytes;
    device_->download({out.get(), size}, {output.data(), size}, whole(output), nullptr);
    device_->finish_stream(nullptr);
  }

  std::shared_ptr<cf::Device> device_;
  cf::cpu::Workers workers_;
};

INSTANTIATE_TEST_SUITE_P(, Operations, testing::ValuesIn(backend_names()), parameter_name);

TEST_P(Operations, GrayInEveryFormatAndWidth) {
  sweep([&](const Spec& spec) {
    const Image in = Image::noise(spec, random_);
    const char* matrix = pick_from(random_, std::array{"bt601", "bt709", "bt2020"});
    expect_gray(in, spec, matrix);
    for (const char* format : {"GRAY8", "GRAY16_LE", "GRAY16_BE", "NV12", "I420"}) {
      expect_gray(in, reference::gray_output(spec, format), matrix);
    }
  });
}

TEST_P(Operations, GrayOfAllColours) {
  // A sixteenth at a time, to keep the reference's memory small.
  for (int part = 0; part < 16; ++part) {
    Image in({"RGB", 1024, 1024});
    for (int index = 0; index < 1 << 20; ++index) {
      const int colour = (part << 20) | index;
      for (int component = 0; component < 3; ++component) {
        in.components[component].words[index] = (colour >> (8 * component)) & 0xff;
      }
    }
    expect_gray(in, {"GRAY8", 1024, 1024});
  }
}

TEST_P(Operations, EveryLevelRoundsExactlyAtEveryDepthAndRange) {
  for (const char* format :
       {"Y444", "Y444_10LE", "Y444_12BE", "P010_10LE", "P012_LE", "Y444_16LE"}) {
    for (const Levels in_levels : {Levels::full, Levels::limited}) {
      Image in({format, 256, 256, in_levels});
      const int words = in.spec.depth() > 8 ? 65536 : 256;
      for (Component& component : in.components) {
        std::ranges::generate(component.words, [&, next = 0]() mutable { return next++ % words; });
      }
      expect_invert(in);
      for (const Levels out_levels : {Levels::full, Levels::limited}) {
        expect_gray(in, {"GRAY8", 256, 256, out_levels});
        expect_gray(in, {"GRAY16_LE", 256, 256, out_levels});
      }
    }
  }
}

TEST_P(Operations, FlipsInEveryFormatAndWidth) {
  sweep([&](const Spec& spec) { expect_flips(spec); });
}

TEST_P(Operations, FlipsAcrossTilesAndBands) {
  for (const char* format : {"NV12", "RGB", "RGBA", "ARGB64", "YUY2", "NV16", "I422_10BE"}) {
    for (const int alignment : {1, 4, 16}) {
      alignment_ = alignment;
      expect_flips({format, 272, 256});
      expect_flips({format, pick(random_, 129, 200), pick(random_, 257, 400)});
    }
  }
  expect_flips({"RGBA", 1100, 777});  // Large enough for several threads.
}

TEST_P(Operations, InvertInEveryFormatAndWidth) {
  sweep([&](const Spec& spec) { expect_invert(Image::noise(spec, random_)); });
}

TEST_P(Operations, GradientInEveryFormatAndWidth) {
  const auto check = [&](const Spec& spec) {
    if (!cf::gradient_can_draw(*cf::find_format(spec.format))) {
      return;
    }
    const reference::GradientOptions options{
        .top_left = pick(random_, 0, 1) == 1,
        .blue = pick_from(random_, std::array{0.0F, 0.2F, 0.77F, 1.0F}),
        .scroll = pick(random_, -1000, 1000)};
    Spec drawn = spec;
    drawn.levels = spec.is_yuv() ? spec.levels : Levels::full;
    expect_result(cf::gradient_operation(picture_of(drawn),
                                         {!options.top_left, options.blue, options.scroll}),
                  nullptr, reference::gradient(drawn, options),
                  reference::gradient_tolerance(drawn));
  };
  sweep(check);
  check({"RGB", 4500, 300});
}

/// The reference itself, against values worked out from the formulas.
TEST(Reference, GivesTheDocumentedValues) {
  Image colours({"RGB", 4, 1});
  colours.components[0].words = {255, 0, 0, 255};
  colours.components[1].words = {0, 255, 0, 255};
  colours.components[2].words = {0, 0, 255, 255};
  EXPECT_EQ(reference::gray(colours, {"GRAY8", 4, 1}).components[0].words,
            (std::vector{76, 150, 29, 255}));

  Image luma({"Y444", 3, 1});
  luma.components[0].words = {16, 126, 235};
  EXPECT_EQ(reference::gray(luma, {"GRAY8", 3, 1}).components[0].words, (std::vector{0, 128, 255}));
  EXPECT_EQ(reference::invert(luma).components[0].words, (std::vector{235, 125, 16}));

  Image counting({"GRAY8", 3, 2});
  counting.components[0].words = {1, 2, 3, 4, 5, 6};
  EXPECT_EQ(reference::flip(counting, "90r").components[0].words, (std::vector{4, 1, 5, 2, 6, 3}));
  EXPECT_EQ(reference::flip(counting, "vert").components[0].words, (std::vector{4, 5, 6, 1, 2, 3}));
}

}  // namespace
}  // namespace test
