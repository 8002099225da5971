#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <future>
#include <set>

#include "cuda/open.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/floats.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/gpu_stalls.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/regions.hpp"
#include "tests/support/simulated_device.hpp"
#include "tests/support/tensors.hpp"

namespace test::tensor_source_test {
namespace {

using cudafilters::Device;
using testing::HasSubstr;

/// A tensor's bytes in host memory, and where its samples are among them.
struct Array {
  Bytes bytes;
  DLDataType type{kDLUInt, 8, 1};
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
  std::int64_t first = 0;  ///< In samples, as the strides are.

  /// Rows of pixels, with no gaps.
  static Array dense(const Image& image) {
    const Spec& spec = image.spec;
    const Layout rows{{}, {spec.row_bytes(0)}};
    Array array{Bytes(spec.row_bytes(0) * spec.height)};
    image.write(array.bytes.data(), rows);
    array.shape = {spec.height, spec.width, spec.components()};
    return array;
  }

  [[nodiscard]] DLTensor at(void* data, DLDeviceType device) {
    return {data,
            {device, 0},
            static_cast<int>(shape.size()),
            type,
            shape.data(),
            strides.empty() ? nullptr : strides.data(),
            static_cast<std::uint64_t>(first * type.bits / 8)};
  }
};

/// Its axes lie in any order, each in either direction and perhaps with gaps.
Array scattered(std::vector<std::int64_t> shape, DLDataType type, Random& random) {
  Array array{.type = type, .shape = std::move(shape), .strides = {0, 0, 0}};
  std::array order{2, 1, 0};
  const bool is_plain = pick(random, 0, 2) == 0;
  if (!is_plain) {
    std::ranges::shuffle(order, random);
  }
  std::int64_t span = 1;
  for (const int axis : order) {
    const std::int64_t stride = span * (is_plain ? 1 : pick(random, 1, 2));
    const bool runs_back = pick(random, 0, 4) == 0;
    array.strides[axis] = runs_back ? -stride : stride;
    array.first += runs_back ? stride * (array.shape[axis] - 1) : 0;
    span = (stride * array.shape[axis]) + pick(random, 0, 1);
  }
  array.bytes.resize(span * type.bits / 8);
  return array;
}

class TensorSource : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!IsSkipped() && on_device()) {
      device_ = on_real_gpu() ? cudafilters::cuda::open_primary(0) : simulated_device();
      stream_ = {device_->create_stream(), {device_.get()}};
      memory_ = {device_->allocate({kLargestTensor, 1}).data, {device_.get()}};
    }
  }

  void TearDown() override {
    close_producer();
    BackendTest::TearDown();
  }

  void close_producer() {
    memory_.reset();
    stream_.reset();
  }

  /// Returns the error's text, or the name of any flow but OK.
  static std::string push(const Pipeline& pipeline, const DLTensor& tensor,
                          GstBuffer* like = nullptr) {
    GError* error = nullptr;
    GstFlowReturn flow = GST_FLOW_OK;
    g_signal_emit_by_name(pipeline.element("cudatensorsrc"), "push-tensor", &tensor, like, &error,
                          &flow);
    const Owned<GError> owned(error);
    return owned ? owned->message : flow == GST_FLOW_OK ? "" : gst_flow_get_name(flow);
  }

  /// From the backend's own memory. The producer is still writing the tensor on a stream of its
  /// own, and wipes it straight afterwards.
  std::string produce(const Pipeline& pipeline, Array array, GstBuffer* like = nullptr) {
    if (!device_) {
      return push(pipeline, array.at(array.bytes.data(), kDLCPU), like);
    }
    device_->copy(array.bytes, memory_.get(), stream_.get());
    std::string result = push(pipeline, array.at(memory_.get(), kDLCUDA), like);
    device_->clear({memory_.get(), array.bytes.size()}, stream_.get());
    device_->drain(stream_.get());
    return result;
  }

  static constexpr int kLargestTensor = 1 << 22;
  static constexpr const char* kToApplication = "cudatensorsrc ! appsink sync=false";

  std::shared_ptr<Device> device_;
  cudafilters::Stream stream_;
  cudafilters::DeviceMemory memory_;
  Random random_{25};
};
FOR_EACH_BACKEND(TensorSource);

TEST_P(TensorSource, AnyTypeShapeAndStridesGiveTheirPixels) {
  struct Kind {
    const char* format;
    std::vector<int> components;  // Of each channel.
  };
  const std::array kinds{Kind{"RGB", {0, 1, 2}},       Kind{"BGRP", {2, 1, 0}},
                         Kind{"ARGB", {3, 0, 1, 2}},   Kind{"BGRA", {2, 1, 0}},
                         Kind{"GRAY8", {0}},           Kind{"GRAY16_LE", {0}},
                         Kind{"RGBA64_LE", {0, 1, 2}}, Kind{"ABGR64_LE", {3, 2, 1, 0}}};
  const GpuStalls stalls;
  Pipeline pipeline(with_backend(kToApplication));
  ASSERT_TRUE(pipeline.play());
  for (int round = 0; round < 120; ++round) {
    const Kind kind = pick_from(random_, kinds);
    const Spec spec{kind.format, pick(random_, 5, 300), pick(random_, 5, 20)};
    const auto float_bits = static_cast<std::uint8_t>(16 * pick(random_, 0, 2));
    const DLDataType type = float_bits > 0
                                ? DLDataType{kDLFloat, float_bits, 1}
                                : DLDataType{kDLUInt, static_cast<std::uint8_t>(spec.depth()), 1};
    const int channels = static_cast<int>(kind.components.size());
    Array array = scattered({spec.height, spec.width, channels}, type, random_);
    Image expected(spec);
    for (Component& component : expected.components) {
      std::ranges::fill(component.words, spec.max());
    }
    for (int index = 0; index < spec.height * spec.width * channels; ++index) {
      const int y = index / channels / spec.width;
      const int x = index / channels % spec.width;
      const int channel = index % channels;
      int level = pick(random_, 0, spec.max());
      std::uint32_t bits = level;
      if (float_bits == 32) {
        bits = std::bit_cast<std::uint32_t>(static_cast<float>((level + 0.4) / spec.max()));
      } else if (float_bits == 16) {
        bits = pick(random_, 0, 0xffff);
        const double value = float_value(bits, 16);
        level = value > 0 ? static_cast<int>(std::lround(std::min(value, 1.0) * spec.max())) : 0;
      }
      expected.set_value(kind.components[channel], x, y, level);
      const std::int64_t place = array.first + (y * array.strides[0]) + (x * array.strides[1]) +
                                 (channel * array.strides[2]);
      std::memcpy(&array.bytes[place * type.bits / 8], &bits, type.bits / 8);
    }
    if (pick(random_, 0, 1) == 0) {
      std::ranges::rotate(array.shape, array.shape.begin() + 2);
      std::ranges::rotate(array.strides, array.strides.begin() + 2);
    }
    g_object_set(pipeline.element("cudatensorsrc"), "video-format", spec.description().format,
                 nullptr);
    const bool is_on_host = pick(random_, 0, 3) == 0;
    ASSERT_EQ(is_on_host ? push(pipeline, array.at(array.bytes.data(), kDLCPU))
                         : produce(pipeline, array),
              "");
    // A half times 65535 has more bits than a float.
    const int tolerance = float_bits == 16 && spec.depth() == 16 ? 1 : 0;
    ASSERT_EQ(difference(read_sample(pipeline.pull().get()), expected, tolerance), "")
        << spec << ", round " << round;
  }
}

TEST_P(TensorSource, AWrongTensorIsRefusedAndTheStreamGoesOn) {
  Pipeline pipeline(with_backend(kToApplication));
  const Image in = Image::noise({"RGB", 8, 6}, random_);
  EXPECT_EQ(produce(pipeline, Array::dense(in)), "flushing");
  ASSERT_TRUE(pipeline.play());
  const auto refusal = [&](const auto& spoil) {
    Array array = Array::dense(in);
    DLTensor tensor = array.at(array.bytes.data(), kDLCPU);
    spoil(tensor);
    return push(pipeline, tensor);
  };
  EXPECT_THAT(refusal([](DLTensor& each) { each.dtype.code = kDLInt; }), HasSubstr("uint8, "));
  EXPECT_THAT(refusal([](DLTensor& each) { each.dtype.lanes = 3; }), HasSubstr("uint8, "));
  EXPECT_THAT(refusal([](DLTensor& each) { each.ndim = 0; }), HasSubstr("a height and a width"));
  EXPECT_THAT(refusal([](DLTensor& each) { each.shape[2] = 2; }), HasSubstr("1, 3 or 4"));
  EXPECT_THAT(refusal([](DLTensor& each) { each.shape[0] = 4; }), HasSubstr("first or last"));
  EXPECT_THAT(refusal([](DLTensor& each) { each.shape[1] = 1LL << 40; }), HasSubstr("32768"));
  EXPECT_THAT(refusal([](DLTensor& each) { each.shape[0] = each.shape[1] = 32768; }),
              HasSubstr("1 GiB"));
  EXPECT_THAT(refusal([](DLTensor& each) { each.data = nullptr; }), HasSubstr("missing"));
  EXPECT_THAT(refusal([](DLTensor& each) { each.device.device_type = kDLOpenCL; }),
              HasSubstr("CUDA"));
  EXPECT_THAT(refusal([](DLTensor& each) { each.device = {kDLCUDA, 7}; }),
              HasSubstr(on_device() ? "cuda-device-id" : "backend is cpu"));
  EXPECT_THAT(refusal([](DLTensor& each) {
                each.dtype.bits = 16;
                each.byte_offset = 1;
              }),
              HasSubstr("aligned"));
  for (const auto& [format, cause] :
       {std::pair{"nv12", "RGB in some order"}, {"gray8", "GRAY8"}, {"rgba64-le", "8 bits"}}) {
    pipeline.set("cudatensorsrc", "video-format", format);
    EXPECT_THAT(refusal([](DLTensor& /*each*/) {}), HasSubstr(cause));
  }
  pipeline.set("cudatensorsrc", "video-format", "unknown");
  ASSERT_EQ(produce(pipeline, Array::dense(in)), "");
  EXPECT_EQ(difference(read_sample(pipeline.pull().get()), in), "");
  EXPECT_EQ(pipeline.error_text(), "");
}

TEST_P(TensorSource, FramesGetTheGivenTimesAndRegionsOrGoByTheRate) {
  Pipeline pipeline(with_backend("cudatensorsrc framerate=25/1 ! appsink sync=false"));
  const Array array = Array::dense(Image({"RGB", 8, 6}));
  const Buffer like(gst_buffer_new());
  like->pts = 7;
  add_regions(like.get(), {{1, 2, 3, 4}});
  for (int run = 0; run < 2; ++run) {
    ASSERT_TRUE(pipeline.play());
    for (const auto& [given, time] :
         {std::pair<GstBuffer*, GstClockTime>{like.get(), 7}, {nullptr, 40 * GST_MSECOND}}) {
      ASSERT_EQ(produce(pipeline, array, given), "");
      const Sample sample = pipeline.pull();
      GstBuffer* frame = gst_sample_get_buffer(sample.get());
      EXPECT_EQ(std::pair(frame->pts, frame->duration), std::pair(time, 40UL * GST_MSECOND));
      EXPECT_EQ(gst_buffer_get_video_region_of_interest_meta_id(frame, 0) != nullptr,
                given != nullptr);
    }
    pipeline.stop();
  }
}

TEST_P(TensorSource, APushWaitsForRoomUntilTheStreamStopsOrFails) {
  const Array array = Array::dense(Image({"RGB", 8, 6}));
  const auto push_for_ever = [&](const Pipeline& pipeline) {
    std::string result;
    while (result.empty()) {
      result = produce(pipeline, array);
    }
    return result;
  };
  Pipeline stuck(with_backend("cudatensorsrc ! appsink max-buffers=1 sync=false"));
  ASSERT_TRUE(stuck.play());
  // One in the sink, one on its way there, and four in the queue.
  for (int frame = 0; frame < 6; ++frame) {
    ASSERT_EQ(produce(stuck, array), "");
  }
  gboolean has_room = TRUE;
  g_signal_emit_by_name(stuck.element("cudatensorsrc"), "wait-for-room", GST_MSECOND, &has_room);
  EXPECT_FALSE(has_room);
  std::future<std::string> waiting = std::async(push_for_ever, std::cref(stuck));
  stuck.stop();
  EXPECT_EQ(waiting.get(), "flushing");
  EXPECT_EQ(stuck.stats("cudatensorsrc").frames, 6U);

  for (const char* failing : {"identity error-after=9", "video/x-raw,format=GRAY8"}) {
    Pipeline pipeline(with_backend("cudatensorsrc ! " + std::string(failing) + " ! fakesink"));
    ASSERT_TRUE(pipeline.play());
    EXPECT_NE(push_for_ever(pipeline), "flushing");
    EXPECT_TRUE(pipeline.wait_for_end() && !pipeline.errors().empty());
  }
}

TEST_P(TensorSource, FramesStayOnTheDeviceThroughFiltersAndBranches) {
  const std::string branch =
      " ! cudavideoconvert ! video/x-raw(ANY),format=BGRP ! cudatensorsink "
      "sync=false async=false name=";
  Pipeline pipeline(with_backend("cudatensorsrc ! cudavideoconvert ! cudainvert ! tee name=t" +
                                 branch + "one t." + branch + "other"));
  ASSERT_TRUE(pipeline.play());
  for (int frame = 0; frame < 12; ++frame) {
    const Image in = Image::noise({"RGB", 64, 36}, random_);
    ASSERT_EQ(produce(pipeline, Array::dense(in)), "");
    EXPECT_EQ(pipeline.total_stats().uploaded, 0U);
    for (const char* sink : {"one", "other"}) {
      const Sample sample = pipeline.pull(sink);
      const TensorPtr tensor(static_cast<DLManagedTensor*>(
          export_from(pipeline.element(sink), gst_sample_get_buffer(sample.get()), 0)));
      EXPECT_EQ(TensorConsumer(device_).read(tensor->dl_tensor, {"BGRP", 64, 36}).components,
                reference::invert(in).components);
    }
  }
  EXPECT_EQ(pipeline.total_stats().downloaded, 0U);
}

TEST_P(TensorSource, ItsFramesOutliveIt) {
  const Image in = Image::noise({"RGBA", 33, 7}, random_);
  Sample kept;
  {
    Pipeline pipeline(with_backend(kToApplication));
    ASSERT_TRUE(pipeline.play());
    ASSERT_EQ(produce(pipeline, Array::dense(in)), "");
    kept = pipeline.pull();
  }
  EXPECT_EQ(difference(read_sample(kept.get()), in), "");
}

class TensorSourceOnADevice : public TensorSource {};
FOR_EACH_DEVICE(TensorSourceOnADevice);

TEST_P(TensorSourceOnADevice, EachFailingCallIsAnErrorAndNeverAWrongFrame) {
  const Image in = Image::noise({"RGB", 64, 48}, random_);
  Array array = Array::dense(in);
  device_->copy(array.bytes, memory_.get(), stream_.get());
  device_->finish_stream(stream_.get());
  const auto play = [&] {
    Pipeline pipeline(with_backend(kToApplication));
    std::string errors;
    std::vector<Sample> samples;
    for (bool goes_on = pipeline.play(); goes_on && samples.size() < 3;) {
      errors = push(pipeline, array.at(memory_.get(), kDLCUDA));
      goes_on = errors.empty();
      if (goes_on) {
        samples.push_back(pipeline.pull());
      }
    }
    pipeline.stop();
    errors += pipeline.error_text();
    for (const Sample& sample : errors.empty() ? std::span(samples) : std::span<Sample>()) {
      EXPECT_EQ(difference(read_sample(sample.get()), in), "");
    }
    EXPECT_TRUE(samples.size() == 3 || !errors.empty());
    return errors;
  };
  gpu_calls::reset();
  ASSERT_EQ(play(), "");
  for (const auto& [site, visits] : gpu_calls::sites()) {
    for (const int visit : std::set{0, visits - 1}) {
      SCOPED_TRACE(site + " visit " + std::to_string(visit));
      gpu_calls::reset();
      gpu_calls::fail(site, visit);
      if (const std::string errors = play(); site.starts_with("cudaLaunchKernel")) {
        EXPECT_THAT(errors, HasSubstr("cudaLaunchKernel failed: "));
      }
      // A release that cannot enter the context is not made.
      if (!site.starts_with("cuCtxPushCurrent")) {
        EXPECT_EQ(gpu_calls::leaks(), "");
      }
    }
  }
  // Its memory and stream are from before the counts were reset.
  gpu_calls::reset();
  close_producer();
  gpu_calls::reset();
}

}  // namespace
}  // namespace test::tensor_source_test
