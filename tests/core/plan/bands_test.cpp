#include "core/plan/bands.hpp"

#include <gtest/gtest.h>

#include "core/ops/flip.hpp"
#include "core/ops/gray.hpp"
#include "core/ops/invert.hpp"
#include "cpu/copy.hpp"
#include "cpu/plan.hpp"
#include "tests/support/image.hpp"

namespace test::bands_test {
namespace {

namespace cf = cudafilters;

/// Tightly packed planes.
struct Pixels {
  std::array<Bytes, cf::kMaxPlanes> bytes;
  cf::Planes planes{};

  explicit Pixels(const cf::Geometry& geometry) {
    for (int plane = 0; plane < geometry.plane_count; ++plane) {
      bytes[plane].resize(geometry.planes[plane].bytes());
      planes[plane] = {bytes[plane].data(), geometry.planes[plane].row_bytes};
    }
  }
};

std::size_t copy(const std::vector<cf::Region>& regions, const Pixels& from, const Pixels& to) {
  std::size_t bytes = 0;
  for (const cf::Region& region : regions) {
    cf::cpu::copy_rows(region.in(from.planes), region.in(to.planes), region.extent());
    bytes += region.extent().bytes();
  }
  return bytes;
}

std::size_t size_of(const Pixels& pixels) {
  return pixels.bytes[0].size() + pixels.bytes[1].size() + pixels.bytes[2].size() +
         pixels.bytes[3].size();
}

TEST(Bands, EachNeedsOnlyWhatItReadsAndTogetherTheyMoveEachByteOnce) {
  Random random(7);
  cf::cpu::Workers workers;
  cf::cpu::Plan plan;
  for (int round = 0; round < 400; ++round) {
    const cf::Format& format = cf::common_formats()[round % cf::common_formats().size()];
    const cf::Picture picture{&format, pick(random, 1, 40), pick(random, 1, 700)};
    const int way = pick(random, 0, 7);
    const cf::SharedOperation operation =
        cf::shared(cf::flip_operation(picture, {(way & 1) != 0, (way & 2) != 0, (way & 4) != 0}));
    Pixels in(operation->input);
    for (Bytes& plane : in.bytes) {
      std::ranges::generate(plane, [&] { return static_cast<std::uint8_t>(random()); });
    }
    const Pixels expected(operation->output);
    plan.run(operation, in.planes, expected.planes, workers, 1);

    cf::Schedule schedule(operation);
    const Pixels result(operation->output);
    std::size_t read = 0;
    std::size_t written = 0;
    for (const cf::Band& band : schedule.bands([&](int /*pass*/) { return pick(random, 1, 9); })) {
      const Pixels uploaded(operation->input);
      const Pixels computed(operation->output);
      copy(band.reads, in, uploaded);
      read += copy(band.fetches, in, uploaded);
      cf::cpu::run(plan.begin_frame(operation, uploaded.planes, computed.planes)
                       .task(*operation, band, nullptr));
      written += copy(band.finishes, computed, result);
    }
    ASSERT_TRUE(result.bytes == expected.bytes) << format.name << " way " << way;
    ASSERT_EQ(read, size_of(in));
    ASSERT_EQ(written, size_of(result));
  }
}

TEST(Bands, APassThatFeedsAnotherTakesTurnsWithIt) {
  const cf::Picture picture{cf::find_format("GRAY8"), 64, 48};
  const cf::Operation operation =
      cf::invert_operation(picture).then(cf::flip_operation(picture, {.reverse_rows = true}));
  std::vector<std::pair<int, int>> order;
  for (const cf::Band& band : cf::cut_into_bands(operation, std::array{2, 4})) {
    order.emplace_back(band.pass, band.area.y);
    EXPECT_EQ(band.stage, band.pass);
  }
  const decltype(order) expected{{0, 0}, {1, 24}, {1, 36}, {0, 24}, {1, 0}, {1, 12}};
  EXPECT_EQ(order, expected);
}

TEST(Bands, GrayFromPlanarYuvReadsLumaAlone) {
  const cf::Picture in{cf::find_format("NV12"), 64, 48, cf::Range::limited};
  for (const char* format : {"GRAY8", "NV12", "I420"}) {
    const cf::Picture out{cf::find_format(format), 64, 48, cf::Range::limited};
    std::vector<int> inputs;
    for (const cf::Pass& pass : cf::gray_operation(in, out, cf::kBt601Weights).passes) {
      for (const cf::Operand& input : pass.inputs) {
        inputs.insert(inputs.end(), input.planes.begin(), input.planes.end());
      }
    }
    EXPECT_EQ(inputs, std::vector{0}) << format;
  }
}

TEST(Bands, OnlyASmallFrameAfterARestGoesWhole) {
  const auto whole = [](const char* format, int height, cf::Pace pace) {
    return cf::Schedule(
               cf::shared(cf::invert_operation({cf::find_format(format), height * 16 / 9, height})))
        .goes_whole(pace);
  };
  EXPECT_TRUE(whole("YUY2", 1080, cf::Pace::rested));
  EXPECT_FALSE(whole("YUY2", 1080, cf::Pace::busy));
  EXPECT_FALSE(whole("Y444", 2160, cf::Pace::rested));
}

TEST(Bands, SmallFramesStayWholeAndLargeOnesAreCut) {
  const auto count = [](int width, int height, cf::Pace pace = cf::Pace::busy) {
    const cf::Operation operation = cf::invert_operation({cf::find_format("RGBA"), width, height});
    return cf::Schedule(cf::shared(operation)).transfer_band_count(0, pace);
  };
  EXPECT_EQ(count(1280, 720, cf::Pace::rested), 1);
  EXPECT_GE(count(3840, 2160, cf::Pace::rested), 3);
  EXPECT_EQ(count(320, 240), 1);
  EXPECT_GE(count(1920, 1080), 4);
  EXPECT_LE(count(16384, 16384), 16);
}

}  // namespace
}  // namespace test::bands_test
