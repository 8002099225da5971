// The queue between two pieces of somebody else's device memory, as with CUDAMemory.
#include "transfer/device_queue.hpp"

#include <gmock/gmock.h>

#include "core/ops/channels.hpp"
#include "core/ops/flip.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/simulated_device.hpp"
#include "transfer/frame.hpp"

namespace test::device_queue_test {
namespace {

namespace cf = cudafilters;

/// The simulated device's memory is the host's, so the test can touch it with no wait of its own.
class DeviceToDevice : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    device_ = simulated_device();
    stream_ = {device_->create_stream(), {device_.get()}};
    in_.reshape(*device_, flip_->input);
    out_.reshape(*device_, flip_->output);
  }

  void TearDown() override {
    queue_.reset();
    stream_.reset();
    in_ = {};
    out_ = {};
    BackendTest::TearDown();
  }

  /// Queues the flip of a new frame.
  cf::Receipt run(bool reader_waits = false) {
    if (!queue_) {
      queue_ = std::make_unique<cf::DeviceQueue>(device_, std::make_shared<cf::Traffic>());
    }
    image_ = Image::noise(spec_, random_);
    image_.write(in_.planes()[0].data, layout_of(in_));
    const cf::Endpoint in{.planes = in_.planes(), .on_device = true, .stream = stream_.get()};
    cf::Endpoint out = in;
    out.planes = out_.planes();
    out.reader_waits = reader_waits;
    return queue_->run(flip_, in, out, workers_, 1);
  }

  /// Overwrites the input, as its producer may by now, and only then looks at the output.
  void expect_input_was_read() {
    Image::noise(spec_, random_).write(in_.planes()[0].data, layout_of(in_));
    device_->finish_stream(stream_.get());
    EXPECT_EQ(difference(Image::read(spec_, out_.planes()[0].data, layout_of(out_)),
                         reference::flip(image_)),
              "");
  }

  std::shared_ptr<cf::Device> device_;
  cf::Stream stream_;
  std::unique_ptr<cf::DeviceQueue> queue_;

 private:
  static Layout layout_of(const cf::Surface& surface) {
    Layout layout;
    layout.stride[0] = static_cast<int>(surface.planes()[0].pitch);
    return layout;
  }

  Spec spec_{"RGBA", 33, 7};
  cf::SharedOperation flip_ = cf::shared(cf::flip_operation(
      {cf::find_format(spec_.format), spec_.width, spec_.height}, {.reverse_rows = true}));
  Random random_{43};
  Image image_{spec_};
  cf::Surface in_;
  cf::Surface out_;
  cf::cpu::Workers workers_;
};
FOR_BACKENDS(DeviceToDevice, "simulated");

TEST_P(DeviceToDevice, EachWayOfEndingAFrameWaitsForItsInput) {
  for (const bool reader_waits : {false, true}) {
    run(reader_waits).input_read->wait_quietly();
    expect_input_was_read();
  }

  run();
  queue_->finish();
  expect_input_was_read();

  run();
  queue_.reset();
  expect_input_was_read();
}

TEST_P(DeviceToDevice, TheReadersWorkIsNotWaitedFor) {
  const cf::Receipt receipt = run();
  const cf::Event readers_work(device_->create_event(), {device_.get()});
  device_->record(readers_work.get(), stream_.get());
  device_->await(readers_work.get(), stream_.get());
  device_->record(readers_work.get(), stream_.get());
  receipt.input_read->wait_quietly();
  EXPECT_FALSE(device_->event_reached(readers_work.get()));
}

TEST_P(DeviceToDevice, AReaderThatWaitsLeavesUsOnlyTheLaunch) {
  for (int frame = 0; frame < 3; ++frame) {
    run(true);
    device_->finish_stream(stream_.get());
  }
  EXPECT_EQ(gpu_calls::count("cudaLaunchKernel"), 3);
  EXPECT_EQ(gpu_calls::count("cudaStreamSynchronize"), 3);  // The reader's own.
  EXPECT_EQ(gpu_calls::count("cudaEventRecord") + gpu_calls::count("cudaEventQuery"), 0);
}

TEST_P(DeviceToDevice, AFaultThatOnlyTheReaderSawIsThrownAtTheEnd) {
  run(true);
  device_->finish_stream(stream_.get());
  gpu_calls::fail("cudaStreamSynchronize:0", 1);
  EXPECT_THAT([&] { queue_->finish(); }, testing::ThrowsMessage<cf::Error>(
                                             testing::HasSubstr("cudaStreamSynchronize failed")));
}

TEST_P(DeviceToDevice, AFailureAfterTheLaunchStillWaitsForTheInput) {
  run();
  device_->finish_stream(stream_.get());
  gpu_calls::fail("cudaEventQuery:0", 0);
  EXPECT_THROW(run(), cf::Error);
  expect_input_was_read();
}

TEST_P(DeviceToDevice, AnOperationThatReadsNothingLeavesItsInputAlone) {
  const cf::Picture picture{cf::find_format("GRAY8"), 8, 2};
  const cf::Operation fill =
      cf::map_channels(picture, [](char /*channel*/) { return cf::LevelMap::constant(42); });
  cf::DeviceQueue queue(device_, std::make_shared<cf::Traffic>());
  // Pinned and still mapped, which is when an upload is waited for.
  const auto frame = std::make_shared<cf::Frame>(16, true);
  frame->begin_cpu_access(true);
  Bytes out(16);
  cf::cpu::Workers workers;
  const cf::Receipt receipt =
      queue.run(cf::shared(fill), {.planes = {{{frame->host().data(), 8}}}, .frame = frame.get()},
                {.planes = {{{out.data(), 8}}}}, workers, 1);
  frame->end_cpu_access(true);
  EXPECT_EQ(receipt.route.in, cf::Path::none);
  EXPECT_THAT(out, testing::Each(42));
}

}  // namespace
}  // namespace test::device_queue_test
