// Operations with more than an input and an output, on each backend. The frames are large enough
// for several bands.
#include <gmock/gmock.h>

#include <algorithm>
#include <deque>

#include "core/ops/flip.hpp"
#include "core/ops/invert.hpp"
#include "core/steps/draw.hpp"
#include "cpu/plan.hpp"
#include "cuda/open.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/image.hpp"
#include "tests/support/simulated_device.hpp"
#include "transfer/device_queue.hpp"

namespace test::plan_test {
namespace {

namespace cf = cudafilters;
using cf::Use;

constexpr int kSide = 2048;
constexpr std::size_t kFrameBytes = std::size_t{kSide} * kSide;

class Plans : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!IsSkipped() && on_device()) {
      queue_ = std::make_unique<cf::DeviceQueue>(
          on_real_gpu() ? cf::cuda::open_primary(0) : simulated_device(), traffic_);
    }
  }

  void TearDown() override {
    queue_.reset();
    BackendTest::TearDown();
  }

  Bytes noise() {
    Bytes bytes(kFrameBytes);
    std::ranges::generate(bytes, [&] { return static_cast<std::uint8_t>(random_()); });
    return bytes;
  }

  Bytes run(const cf::SharedOperation& operation, Bytes in) {
    Bytes out(operation->output.bytes());
    const cf::Planes from{{{in.data(), kSide}}};
    const cf::Planes to{{{out.data(), operation->output.planes[0].row_bytes}}};
    if (queue_) {
      queue_->run(operation, {from}, {to}, workers_, 2);
    } else {
      cpu_plan_.run(operation, from, to, workers_, 2);
    }
    return out;
  }

  Bytes results(int age) {
    const auto bytes = queue_ ? queue_->results(age) : cpu_plan_.results(age);
    return {bytes.begin(), bytes.end()};
  }

  void expect_frames_on_the_bus(std::size_t up, std::size_t down) {
    EXPECT_EQ(traffic_->uploaded, queue_ ? up * kFrameBytes : 0);
    EXPECT_EQ(traffic_->downloaded, queue_ ? down * kFrameBytes : 0);
  }

  const cf::Picture picture_{cf::find_format("GRAY8"), kSide, kSide};
  const cf::Geometry frame_ = picture_.geometry();

 private:
  Random random_{5};
  std::shared_ptr<cf::Traffic> traffic_ = std::make_shared<cf::Traffic>();
  std::unique_ptr<cf::DeviceQueue> queue_;
  cf::cpu::Plan cpu_plan_;
  cf::cpu::Workers workers_;
};
FOR_EACH_BACKEND(Plans);

TEST_P(Plans, PassesFeedEachOther) {
  const Bytes in = noise();
  const Bytes out = run(cf::shared(cf::flip_operation(picture_, {.reverse_rows = true})
                                       .then(cf::flip_operation(picture_, {.transpose = true}))
                                       .then(cf::invert_operation(picture_))),
                        in);
  Bytes expected(kFrameBytes);
  for (std::size_t at = 0; at < kFrameBytes; ++at) {
    expected[at] = 255 - in[((kSide - 1 - (at % kSide)) * kSide) + (at / kSide)];
  }
  EXPECT_TRUE(out == expected);
  expect_frames_on_the_bus(1, 1);
}

TEST_P(Plans, APassMayWriteOverPartOfAnothersOutput) {
  constexpr cf::Rect kBox{256, 300, 512, 1200};
  cf::Operation operation = cf::copy_operation(picture_);
  operation.passes.push_back(
      {cf::Fill{0x0707}, {}, {{Use::output}, {0}, cf::same_texels(1)}, kBox});
  Bytes expected = noise();
  const Bytes out = run(cf::shared(operation), expected);
  for (int row = kBox.y; row < kBox.bottom(); ++row) {
    std::fill_n(expected.begin() + (row * kSide) + kBox.x, kBox.width, 7);
  }
  EXPECT_TRUE(out == expected);
  expect_frames_on_the_bus(1, 1);
}

TEST_P(Plans, HistoryOutlastsItsOperationsAndNeverCrossesTheBus) {
  const auto keep = cf::shared({.input = frame_,
                                .passes = {cf::copy_plane(frame_, 0, {}, {Use::history})},
                                .history = {frame_, 3, true}});
  const auto recall = [&](int age) {
    return run(cf::shared({.output = frame_,
                           .passes = {cf::copy_plane(frame_, 0, {Use::history, age})},
                           .history = {frame_, 3}}),
               {});
  };
  std::deque<Bytes> kept;
  for (int frame = 0; frame < 5; ++frame) {
    run(keep, kept.emplace_front(noise()));
    const int age = std::min(frame, 2);
    EXPECT_TRUE(recall(age) == kept[age]) << frame;
  }
  expect_frames_on_the_bus(5, 5);
}

TEST_P(Plans, APassReadsHistoryBeforeALaterOneReplacesIt) {
  const auto delay = cf::shared({.input = frame_,
                                 .output = frame_,
                                 .passes = {cf::copy_plane(frame_, 0, {Use::history}),
                                            cf::copy_plane(frame_, 0, {}, {Use::history})},
                                 .history = {frame_, 1}});
  const Bytes first = noise();
  run(cf::shared({frame_, {}, {delay->passes[1]}, {}, {}, delay->history}), first);
  EXPECT_TRUE(run(delay, noise()) == first);
}

TEST_P(Plans, ConstantsOfAnySizeReachTheirPasses) {
  for (const std::size_t size : {std::size_t{5}, kFrameBytes, kFrameBytes, std::size_t{77}}) {
    Bytes bytes = noise();
    bytes.resize(size);
    cf::Tables tables;
    tables.append(bytes);
    const cf::Geometry row = cf::one_row(size);
    EXPECT_TRUE(run(cf::shared({.output = row,
                                .passes = {cf::copy_plane(row, 0, {Use::constant})},
                                .constants = {std::move(tables).share()}}),
                    {}) == bytes)
        << size;
  }
}

TEST_P(Plans, ResultsStartAsZerosAndCanBeTakenLate) {
  const auto first_bytes = [&](int count) {
    cf::Operation operation = cf::copy_operation(picture_);
    operation.passes.push_back(
        cf::copy_plane(cf::one_row(count), 0, {Use::output}, {Use::results}));
    operation.result_bytes = 16;
    return cf::shared(operation);
  };
  std::deque<Bytes> expected;
  for (int frame = 0; frame < 2 * cf::kResultsKept; ++frame) {
    const Bytes in = noise();
    run(first_bytes(16 - frame), in);
    expected.emplace_front(in.begin(), in.begin() + 16 - frame).resize(16);
    for (int age = 0; age <= std::min(frame, cf::kResultsKept - 1); ++age) {
      EXPECT_EQ(results(age), expected[age]) << frame << ", " << age;
    }
  }
}

}  // namespace
}  // namespace test::plan_test
