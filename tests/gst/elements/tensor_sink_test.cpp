#include <gmock/gmock.h>

#include <set>
#include <thread>

#include "cuda/open.hpp"
#include "gst/device/gpu_access.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/gpu_stalls.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/ring.hpp"
#include "tests/support/simulated_device.hpp"
#include "tests/support/tags.hpp"
#include "tests/support/tensors.hpp"

namespace test::tensor_sink_test {
namespace {

using cudafilters::Device;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr auto kFormats = std::to_array<const char*>(
    {"RGB", "BGR", "RGBA", "BGRA", "ARGB", "ABGR", "RGBx", "BGRx", "xRGB", "xBGR", "RGBP", "BGRP",
     "GRAY8", "GRAY16_LE", "RGBA64_LE", "BGRA64_LE", "ARGB64_LE", "ABGR64_LE", "ARGB64"});

class TensorSink : public BackendTest {
 protected:
  static constexpr const char* kFed = "appsrc format=time ! cudatensorsink sync=false";

  void SetUp() override {
    BackendTest::SetUp();
    if (!IsSkipped()) {
      device_ = on_real_gpu() ? cudafilters::cuda::open_primary(0)
                : on_device() ? simulated_device()
                              : nullptr;
      consumer_.emplace(device_);
    }
  }

  void TearDown() override {
    consumer_.reset();
    BackendTest::TearDown();
  }

  static GstAppSrc* source_of(const Pipeline& pipeline) {
    return GST_APP_SRC(pipeline.element("appsrc"));
  }

  static void push(const Pipeline& pipeline, const Spec& spec, Buffer buffer) {
    gst_app_src_set_caps(source_of(pipeline), parse_caps(spec.caps()).get());
    gst_app_src_push_buffer(source_of(pipeline), buffer.release());
  }

  /// Frame `n` is `scrolled(spec, n)`.
  static std::string gradients(const Spec& spec, int frames) {
    return "cudagradientsrc horizontal-speed=1 num-buffers=" + std::to_string(frames) + " ! " +
           spec.caps();
  }
  static Image scrolled(const Spec& spec, std::size_t frame) {
    return reference::gradient(spec, {.scroll = static_cast<std::int64_t>(frame)});
  }

  static std::vector<TensorPtr> pull_all(const Pipeline& pipeline) {
    std::vector<TensorPtr> tensors;
    while (TensorPtr tensor = pull_tensor(pipeline)) {
      tensors.push_back(std::move(tensor));
    }
    return tensors;
  }

  static guint64 dropped_by(const Pipeline& pipeline) {
    GstStructure* stats = nullptr;
    g_object_get(pipeline.element("cudatensorsink"), "stats", &stats, nullptr);
    return g_value_get_uint64(gst_structure_get_value(Owned<GstStructure>(stats).get(), "dropped"));
  }

  /// Empty if the tensor holds just that picture.
  template <class Pointer>
  [[nodiscard]] std::string fault_in(const Pointer& tensor, const Image& expected) const {
    return tensor ? difference(consumer_->read(tensor->dl_tensor, expected.spec), expected)
                  : "no tensor";
  }

  void expect_gradients(const std::vector<TensorPtr>& tensors, const Spec& spec) const {
    for (std::size_t frame = 0; frame < tensors.size(); ++frame) {
      ASSERT_EQ(fault_in(tensors[frame], scrolled(spec, frame)), "") << frame;
    }
  }

  std::shared_ptr<Device> device_;
  std::optional<TensorConsumer> consumer_;
  Random random_{131};
};
FOR_EACH_BACKEND(TensorSink);

TEST_P(TensorSink, ATaggedFrameIsStoodUprightUnlessTheDirectionIsIdentity) {
  Pipeline pipeline(with_backend(kFed));
  ASSERT_TRUE(pipeline.play());
  const ObjectPtr<GstPad> pad = pad_of(pipeline.element("cudatensorsink"), "sink");
  pipeline.push(Image({"RGB", 1, 1}));  // A tag before the stream's start would not count.
  ASSERT_NE(pull_tensor(pipeline), nullptr);
  for (const char* format : {"RGB", "RGBP", "BGRx", "GRAY16_LE"}) {
    const Image in = Image::noise({format, 37, 6}, random_);
    for (const auto& [tag, direction] : kTaggedDirections) {
      gst_pad_send_event(pad.get(), orientation_event(tag));
      push(pipeline, in.spec, make_buffer(in));
      ASSERT_EQ(fault_in(pull_tensor(pipeline), reference::flip(in, direction)), "") << tag;
    }
  }
  const Image in = Image::noise({"RGB", 8, 4}, random_);
  gst_pad_send_event(pad.get(), orientation_event("rotate-90"));
  for (const auto& [setting, direction] :
       {std::pair{"auto", "90r"}, {"identity", "identity"}, {"auto", "90r"}}) {
    pipeline.set("cudatensorsink", "video-direction", setting);
    push(pipeline, in.spec, make_buffer(in));
    EXPECT_EQ(difference(read_sample(pipeline.pull("cudatensorsink").get()),
                         reference::flip(in, direction)),
              "")
        << setting;
  }
}

TEST_P(TensorSink, ASamplesCapsHaveTheTurnedSizeAfterASeekToo) {
  const Spec spec{"RGB", 16, 8};
  Pipeline pipeline(with_backend(gradients(spec, 5) +
                                 " ! taginject tags=image-orientation=rotate-90 ! cudatensorsink"));
  ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED));
  ASSERT_TRUE(gst_element_seek_simple(pipeline.bin(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0));
  ASSERT_TRUE(pipeline.play());
  EXPECT_EQ(difference(read_sample(pipeline.pull("cudatensorsink").get()),
                       reference::flip(scrolled(spec, 0), "90r")),
            "");
}

TEST_P(TensorSink, CapsNeedNoFrameRate) {
  Pipeline pipeline(with_backend(kFed));
  ASSERT_TRUE(pipeline.play());
  const Image in = Image::noise({"RGB", 8, 4}, random_);
  gst_app_src_set_caps(source_of(pipeline),
                       parse_caps("video/x-raw,format=RGB,width=8,height=4").get());
  gst_app_src_push_buffer(source_of(pipeline), make_buffer(in).release());
  EXPECT_EQ(fault_in(pull_tensor(pipeline), in), "") << pipeline.error_text();
}

TEST_P(TensorSink, ItsQueueHoldsEightFramesByDefault) {
  const Pipeline pipeline(with_backend(kFed));
  EXPECT_EQ(gst_app_sink_get_max_buffers(GST_APP_SINK(pipeline.element("cudatensorsink"))), 8U);
}

TEST_P(TensorSink, EveryFormatFromAnyLayoutIsDense) {
  Pipeline pipeline(with_backend(kFed));
  ASSERT_TRUE(pipeline.play());
  for (const char* format : kFormats) {
    for (const auto& [width, height] : {std::pair{1, 1}, {33, 7}, {64, 16}, {1031, 17}}) {
      const Image in = Image::noise({format, width, height}, random_);
      SCOPED_TRACE(in.spec);
      push(pipeline, in.spec, make_buffer(in, Layout::padded(in.spec, random_, 1)));
      const TensorPtr tensor = pull_tensor(pipeline);
      ASSERT_EQ(fault_in(tensor, in), "") << pipeline.error_text();

      const DLTensor& described = tensor->dl_tensor;
      EXPECT_THAT(std::vector(described.strides, described.strides + 3),
                  ElementsAre(described.shape[1] * described.shape[2], described.shape[2], 1));
      EXPECT_EQ(described.device.device_type, on_device() ? kDLCUDA : kDLCPU);
      EXPECT_EQ(described.device.device_id, 0);
      EXPECT_EQ(described.byte_offset, 0U);
      if (GetParam() != "simulated") {
        EXPECT_EQ(reinterpret_cast<std::uintptr_t>(described.data) % 256, 0U);
      }
    }
  }
}

TEST_P(TensorSink, OurFramesNeverCrossTheBus) {
  const Spec spec{"RGBP", 64, 36};
  const GpuStalls stalls;
  for (const char* between : {"", "queue ! ", "tee ! "}) {
    Pipeline pipeline(with_backend(gradients(spec, 30) + " ! cudainvert ! " + between +
                                   "cudatensorsink sync=false max-buffers=2"));
    ASSERT_TRUE(pipeline.play());
    for (int frame = 0; frame < 30; ++frame) {
      ASSERT_EQ(fault_in(pull_tensor(pipeline), reference::invert(scrolled(spec, frame))), "");
      if (frame == 10) {
        gst_pad_push_event(pad_of(pipeline.element("cudatensorsink"), "sink").get(),
                           gst_event_new_reconfigure());
      }
    }
    ASSERT_TRUE(pipeline.wait_for_end());
    pipeline.stop();
    EXPECT_EQ(pipeline.error_text(), "");
    EXPECT_EQ(pipeline.stats("cudatensorsink").frames, 30U);
    EXPECT_EQ(pipeline.total_stats().downloaded, 0U) << between;
    EXPECT_EQ(pipeline.total_stats().uploaded, 0U) << between;
  }
}

TEST_P(TensorSink, KeptTensorsStarveNoCameraAndOutliveThePipeline) {
  const Spec spec{"RGB", 128, 72};
  for (const guint ring : {1U, 4U}) {
    std::vector<Image> sent;
    std::vector<TensorPtr> kept;
    {
      const ObjectPtr<GstBufferPool> camera = make_fixed_pool(spec, ring);
      Pipeline pipeline(with_backend(kFed));
      ASSERT_TRUE(pipeline.play());
      for (int frame = 0; frame < 40; ++frame) {
        Buffer buffer = acquire(camera.get());
        write_buffer(buffer.get(), sent.emplace_back(Image::noise(spec, random_)));
        push(pipeline, spec, std::move(buffer));
        kept.push_back(pull_tensor(pipeline));
      }
      const Stats stats = pipeline.stats("cudatensorsink");
      EXPECT_EQ(stats.uploaded, on_device() ? 40 * spec.info().size : 0);
      EXPECT_LE(stats.staged, stats.uploaded / 4);
      gst_buffer_pool_set_active(camera.get(), FALSE);
    }
    for (std::size_t frame = 0; frame < sent.size(); ++frame) {
      ASSERT_EQ(fault_in(kept[frame], sent[frame]), "") << frame;
    }
  }
}

TEST_P(TensorSink, MoreTensorsThanAnyPoolHoldsStayAsTheyAreThroughARestart) {
  const Spec spec{"RGBA", 320, 4};
  Pipeline pipeline(with_backend(gradients(spec, 300) + " ! cudatensorsink sync=false"));
  ASSERT_TRUE(pipeline.play());
  const std::vector<TensorPtr> kept = pull_all(pipeline);
  pipeline.stop();
  pipeline.set("cudagradientsrc", "blue", "1");
  ASSERT_TRUE(pipeline.play());
  EXPECT_EQ(pull_all(pipeline).size(), 300U);
  ASSERT_EQ(kept.size(), 300U);
  expect_gradients(kept, spec);
}

TEST_P(TensorSink, DeletersRunOnAnyThreadWhileItPlaysAndStops) {
  const Spec spec{"RGB", 64, 48};
  Pipeline pipeline(
      with_backend(gradients(spec, -1) + " ! cudatensorsink sync=false max-buffers=2"));
  for (int round = 0; round < 5; ++round) {
    ASSERT_TRUE(pipeline.play());
    std::vector<std::jthread> deleters;
    for (int frame = 0; frame < 20; ++frame) {
      TensorPtr tensor = pull_tensor(pipeline);
      ASSERT_EQ(fault_in(tensor, scrolled(spec, frame)), "");
      deleters.emplace_back([tensor = std::move(tensor)]() mutable { tensor.reset(); });
    }
    pipeline.stop();
  }
  EXPECT_EQ(pipeline.error_text(), "");
}

TEST_P(TensorSink, EachExportIsAViewOrACopyAsAsked) {
  const Image in = Image::noise({"GRAY16_LE", 35, 9}, random_);
  ObjectPtr<GstElement> sink;
  Buffer buffer;
  {
    Pipeline pipeline(with_backend(kFed));
    ASSERT_TRUE(pipeline.play());
    pipeline.push(in);
    buffer.reset(gst_buffer_ref(gst_sample_get_buffer(pipeline.pull("cudatensorsink").get())));
    sink = cudafilters::add_reference(pipeline.element("cudatensorsink"));
  }
  const auto versioned = [&](guint flags) {
    return VersionedTensorPtr(static_cast<DLManagedTensorVersioned*>(
        export_from(sink.get(), buffer.get(), kVersionedTensor | flags)));
  };
  const TensorPtr plain(static_cast<DLManagedTensor*>(export_from(sink.get(), buffer.get(), 0)));
  const VersionedTensorPtr view = versioned(0);
  const VersionedTensorPtr copy = versioned(kCopiedTensor);
  const VersionedTensorPtr on_host = versioned(kHostTensor);
  EXPECT_EQ(view->version.major, 1U);
  EXPECT_EQ(view->dl_tensor.data, plain->dl_tensor.data);
  EXPECT_EQ(view->flags, 0U);
  EXPECT_EQ(copy->flags, 2U);
  EXPECT_EQ(copy->dl_tensor.device.device_type, view->dl_tensor.device.device_type);
  EXPECT_EQ(on_host->flags, on_device() ? 2U : 0U);
  EXPECT_EQ(on_host->dl_tensor.device.device_type, kDLCPU);
  EXPECT_EQ(fault_in(view, in), "");
  EXPECT_EQ(fault_in(on_host, in), "");

  consumer_->erase(view->dl_tensor);
  EXPECT_EQ(fault_in(versioned(kCopiedTensor), Image(in.spec)), "");
  EXPECT_EQ(fault_in(copy, in), "");
}

TEST_P(TensorSink, ItsSamplesMapAndKeepTheirTimesAndRegions) {
  const Image in = Image::noise({"BGRP", 33, 7}, random_);
  Pipeline pipeline(with_backend(kFed));
  ASSERT_TRUE(pipeline.play());
  Buffer sent = make_buffer(in);
  GST_BUFFER_PTS(sent.get()) = 7 * GST_SECOND;
  gst_buffer_add_video_region_of_interest_meta(sent.get(), "face", 1, 2, 3, 4);
  push(pipeline, in.spec, std::move(sent));

  const Sample sample = pipeline.pull("cudatensorsink");
  GstBuffer* buffer = gst_sample_get_buffer(sample.get());
  EXPECT_EQ(GST_BUFFER_PTS(buffer), 7 * GST_SECOND);
  EXPECT_NE(gst_buffer_get_meta(buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), nullptr);
  EXPECT_EQ(pipeline.stats("cudatensorsink").downloaded, 0U);
  EXPECT_EQ(difference(read_sample(sample.get()), in), "");
  EXPECT_EQ(difference(read_buffer(Buffer(gst_buffer_copy_deep(buffer)).get(), in.spec), in), "");

  const Buffer last_plane(gst_buffer_copy_region(buffer, GST_BUFFER_COPY_MEMORY, 2 * 33 * 7, -1));
  EXPECT_THAT(Mapped(last_plane.get(), GST_MAP_READ).data()[0], in.components[0].at(0, 0));
  EXPECT_EQ(pipeline.stats("cudatensorsink").downloaded, on_device() ? 3U * 33 * 7 : 0);

  for (GstBuffer* other : {last_plane.get(), static_cast<GstBuffer*>(nullptr)}) {
    EXPECT_THAT([&] { export_from(pipeline.element("cudatensorsink"), other, 0); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("not a whole frame")));
  }
}

TEST_P(TensorSink, ASeekFlushesTheQueueAndPrerollsATensor) {
  const Spec spec{"RGB", 200, 8};
  Pipeline pipeline(
      with_backend(gradients(spec, -1) + " ! cudatensorsink sync=false max-buffers=3"));
  GstElement* sink = pipeline.element("cudatensorsink");
  ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING));
  const TensorPtr first = pull_tensor(pipeline);
  ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED));
  ASSERT_TRUE(gst_element_seek_simple(pipeline.bin(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                      3 * GST_SECOND));
  const Sample preroll(gst_app_sink_pull_preroll(GST_APP_SINK(sink)));
  const TensorPtr still(
      static_cast<DLManagedTensor*>(export_from(sink, gst_sample_get_buffer(preroll.get()), 0)));
  ASSERT_TRUE(pipeline.play());
  EXPECT_EQ(fault_in(pull_tensor(pipeline), scrolled(spec, 90)), "");
  EXPECT_EQ(fault_in(pull_tensor(pipeline), scrolled(spec, 91)), "");
  EXPECT_EQ(fault_in(still, scrolled(spec, 90)), "");
  EXPECT_EQ(fault_in(first, scrolled(spec, 0)), "");
}

TEST_P(TensorSink, DropKeepsTheNewestFrames) {
  const Spec spec{"RGB", 64, 8};
  Pipeline pipeline(
      with_backend(gradients(spec, 50) +
                   " ! cudatensorsink sync=false max-buffers=2 drop=true wait-on-eos=false"));
  ASSERT_TRUE(pipeline.play() && pipeline.wait_for_end());
  EXPECT_EQ(fault_in(pull_tensor(pipeline), scrolled(spec, 48)), "");
  EXPECT_EQ(fault_in(pull_tensor(pipeline), scrolled(spec, 49)), "");
  EXPECT_EQ(pull_tensor(pipeline), nullptr);
  EXPECT_LT(gpu_calls::count("cudaMallocPitch"), 12);

  GstStructure* stats = nullptr;
  g_object_get(pipeline.element("cudatensorsink"), "stats", &stats, nullptr);
  guint64 rendered = 0;
  gst_structure_get_uint64(Owned<GstStructure>(stats).get(), "rendered", &rendered);
  EXPECT_EQ(rendered, 50U);
  EXPECT_EQ(dropped_by(pipeline), 48U);
}

TEST_P(TensorSink, AFrameThatIsTakenDoesNotCountAsDropped) {
  Pipeline pipeline(with_backend(gradients({"RGB", 8, 8}, 20) +
                                 " ! cudatensorsink sync=false max-buffers=1 drop=true "
                                 "emit-signals=true"));
  GstFlowReturn (*const take)(GstAppSink*, gpointer) = [](GstAppSink* sink, gpointer /*data*/) {
    return Sample(gst_app_sink_pull_sample(sink)) ? GST_FLOW_OK : GST_FLOW_ERROR;
  };
  g_signal_connect(pipeline.element("cudatensorsink"), "new-sample", G_CALLBACK(take), nullptr);
  ASSERT_TRUE(pipeline.play() && pipeline.wait_for_end());
  EXPECT_EQ(dropped_by(pipeline), 0U);
}

TEST_P(TensorSink, ListsAreSplitAndGapsAreDropped) {
  const Spec spec{"GRAY8", 16, 4};
  const std::array images{Image::noise(spec, random_), Image::noise(spec, random_)};
  Buffer gap(gst_buffer_new());
  GST_BUFFER_FLAG_SET(gap.get(), GST_BUFFER_FLAG_GAP);
  GstBufferList* list = gst_buffer_list_new();
  gst_buffer_list_add(list, make_buffer(images[0]).release());
  gst_buffer_list_add(list, gap.release());
  gst_buffer_list_add(list, make_buffer(images[1]).release());

  Pipeline pipeline(with_backend(kFed));
  ASSERT_TRUE(pipeline.play());
  gst_app_src_set_caps(source_of(pipeline), parse_caps(spec.caps()).get());
  gst_app_src_push_buffer_list(source_of(pipeline), list);
  for (const Image& image : images) {
    EXPECT_EQ(fault_in(pull_tensor(pipeline), image), "");
  }
}

TEST_P(TensorSink, BadInputIsAnErrorThatNamesItsCause) {
  for (const auto& [spec, cause] : {std::pair{Spec{"RGB", 64, 48}, "too short for its caps"},
                                    {Spec{"GRAY8", 40000, 1}, "32768"},
                                    {Spec{"RGBA", 32768, 32768}, "1 GiB"}}) {
    Pipeline pipeline(with_backend(kFed));
    ASSERT_TRUE(pipeline.play());
    push(pipeline, spec, make_buffer(Bytes(10)));
    EXPECT_EQ(pull_tensor(pipeline), nullptr);
    EXPECT_THAT(pipeline.error_text(), HasSubstr(cause));
  }
}

TEST_P(TensorSink, ItsCapsPropertyChoosesTheFormat) {
  const Spec spec{"BGRP", 64, 48};
  Pipeline pipeline(
      with_backend("cudagradientsrc num-buffers=1 ! cudatensorsink caps=\"" + spec.caps() + '"'));
  ASSERT_TRUE(pipeline.play());
  EXPECT_EQ(fault_in(pull_tensor(pipeline), scrolled(spec, 0)), "");
}

TEST_P(TensorSink, ADecoderGetsCudaMemoryOnlyWhereThatWorks) {
  SKIP_WITHOUT_CUDA_MEMORY();
  const Spec spec{"RGBA", 64, 48};
  for (const auto& [between, carries] : {std::pair{"queue", true}, {"videoscale", false}}) {
    Pipeline pipeline(with_backend("appsrc ! greedydecoder ! " + std::string(between) +
                                   " ! cudatensorsink sync=false"));
    ASSERT_TRUE(pipeline.play());
    for (int frame = 0; frame < 6; ++frame) {
      const Image in = Image::noise(spec, random_);
      pipeline.push(in);
      ASSERT_EQ(fault_in(pull_tensor(pipeline), in), "") << pipeline.error_text();
    }
    const bool in_cuda_memory = on_device() && carries;
    EXPECT_EQ(has_cuda_caps(pipeline.element("cudatensorsink"), "sink"), in_cuda_memory);
    EXPECT_EQ(pipeline.stats("cudatensorsink").uploaded > 0, on_device() && !in_cuda_memory);
  }
}

class TensorSinkOnADevice : public TensorSink {};
FOR_EACH_DEVICE(TensorSinkOnADevice);

TEST_P(TensorSinkOnADevice, MemoryIsReusedOnlyAfterTheWorkThatTheConsumerHadQueued) {
  constexpr int kFrames = 100;
  const Spec spec{"GRAY8", 512, 2};
  constexpr int kBytes = 512 * 2;
  const cudafilters::Stream stream(device_->create_stream(), {device_.get()});
  const cudafilters::DeviceMemory results(device_->allocate({kBytes, kFrames}).data,
                                          {device_.get()});
  Pipeline pipeline(
      with_backend(gradients(spec, kFrames) + " ! cudatensorsink sync=false max-buffers=2"));
  ASSERT_TRUE(pipeline.play());
  std::set<void*> addresses;
  for (int frame = 0; frame < kFrames; ++frame) {
    const TensorPtr tensor = pull_tensor(pipeline);
    ASSERT_NE(tensor, nullptr);
    addresses.insert(tensor->dl_tensor.data);
    device_->copy(bytes_of(tensor->dl_tensor), results.get() + (frame * kBytes), stream.get());
  }
  Bytes seen(kFrames * kBytes);
  device_->copy({results.get(), seen.size()}, seen.data(), stream.get());
  device_->finish_stream(stream.get());

  EXPECT_LT(addresses.size(), 20U);
  for (int frame = 0; frame < kFrames; ++frame) {
    ASSERT_EQ(difference(Image::read(spec, &seen[frame * kBytes], Layout::usual(spec)),
                         scrolled(spec, frame)),
              "")
        << frame;
  }
}

TEST_P(TensorSinkOnADevice, ADeleterMakesNoCudaCallWhileItPlays) {
  Pipeline pipeline(with_backend(gradients({"RGB", 64, 48}, 10) + " ! cudatensorsink sync=false"));
  ASSERT_TRUE(pipeline.play());
  std::vector<TensorPtr> kept = pull_all(pipeline);
  ASSERT_TRUE(pipeline.wait_for_end());
  ASSERT_EQ(kept.size(), 10U);
  const auto before = gpu_calls::sites();
  kept.clear();
  EXPECT_EQ(gpu_calls::sites(), before);
}

TEST_P(TensorSinkOnADevice, AStoppedSinkHoldsNoMemory) {
  for (const guint frames_taken : {0U, 1U, 3U}) {
    Pipeline pipeline(with_backend(gradients({"RGB", 64, 48}, 3) + " ! cudatensorsink sync=false"));
    ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED));
    GstAppSink* sink = GST_APP_SINK(pipeline.element("cudatensorsink"));
    ASSERT_NE(Sample(gst_app_sink_pull_preroll(sink)), nullptr);
    ASSERT_TRUE(pipeline.play());
    for (guint frame = 0; frame < frames_taken; ++frame) {
      ASSERT_NE(pull_tensor(pipeline), nullptr);
    }
    pipeline.stop();
    EXPECT_EQ(gpu_calls::live_surfaces(), 0) << frames_taken;
  }
}

TEST_P(TensorSinkOnADevice, AHoardThatIsLetGoIsFreedDownToTheBudget) {
  const Image in = Image::noise({"GRAY8", 8, 8}, random_);
  Pipeline pipeline(with_backend(kFed));
  ASSERT_TRUE(pipeline.play());
  std::vector<TensorPtr> kept;
  for (int frame = 0; frame < 400; ++frame) {
    pipeline.push(in);
    kept.push_back(pull_tensor(pipeline));
  }
  EXPECT_GE(gpu_calls::live_surfaces(), 400);
  kept.clear();
  for (int frame = 0; frame < 2; ++frame) {
    pipeline.push(in);
    EXPECT_EQ(fault_in(pull_tensor(pipeline), in), "");
  }
  EXPECT_LE(gpu_calls::live_surfaces(), 256 + 5);
}

TEST_P(TensorSinkOnADevice, AFullGpuIsAnErrorThatSparesTheTensorsSoFar) {
  const Spec spec{"RGB", 64, 48};
  Pipeline pipeline(with_backend(kFed));
  ASSERT_TRUE(pipeline.play());
  std::vector<TensorPtr> kept;
  for (int frame = 0; frame < 5; ++frame) {
    pipeline.push(scrolled(spec, frame));
    kept.push_back(pull_tensor(pipeline));
  }
  for (const auto& [site, visits] : gpu_calls::sites()) {
    if (site.starts_with("cudaMallocPitch")) {
      gpu_calls::fail(site, visits);
    }
  }
  pipeline.push(scrolled(spec, 5));
  EXPECT_EQ(pull_tensor(pipeline), nullptr);
  EXPECT_THAT(pipeline.error_text(),
              HasSubstr("No GPU memory for another tensor, while 5 are queued or kept"));
  expect_gradients(kept, spec);
}

TEST_P(TensorSinkOnADevice, EachFailingCallIsAnErrorAndNeverAWrongTensor) {
  constexpr std::size_t kFrames = 16;
  const Spec spec{"RGB", 64, 48};
  consumer_.reset();
  const auto play = [&] {
    Pipeline pipeline(
        with_backend(gradients(spec, kFrames) + " ! cudatensorsink sync=false max-buffers=1"));
    GstElement* sink = pipeline.element("cudatensorsink");
    std::size_t frames = 0;
    std::string errors;
    try {
      for (bool playing = pipeline.play(); playing;) {
        const Sample sample = pipeline.pull("cudatensorsink");
        playing = sample != nullptr;
        if (playing) {
          GstBuffer* buffer = gst_sample_get_buffer(sample.get());
          const TensorPtr lent(static_cast<DLManagedTensor*>(export_from(sink, buffer, 0)));
          const TensorPtr seen(
              static_cast<DLManagedTensor*>(export_from(sink, buffer, kHostTensor)));
          EXPECT_EQ(difference(TensorConsumer(nullptr).read(seen->dl_tensor, spec),
                               scrolled(spec, frames++)),
                    "");
        }
      }
    } catch (const std::runtime_error& error) {
      errors = error.what();
    }
    pipeline.stop();
    errors += pipeline.error_text();
    EXPECT_TRUE(frames == kFrames || !errors.empty());
    return errors;
  };

  gpu_calls::reset();
  ASSERT_EQ(play(), "");
  for (const auto& [site, visits] : gpu_calls::sites()) {
    const std::string call = site.substr(0, site.find(':'));
    // What a tensor releases after the element has stopped, it has nobody to tell of.
    // And where no new memory is to be had, the sink waits for some that was given back.
    const bool may_pass = call == "cudaMallocPitch" || call.ends_with("Destroy") ||
                          call == "cudaFree" || call.starts_with("cuCtxP") ||
                          call == "cudaEventQuery";
    for (const int visit : std::set{0, visits / 2, visits - 1}) {
      SCOPED_TRACE(site + " visit " + std::to_string(visit));
      gpu_calls::reset();
      gpu_calls::fail(site, visit);
      const std::string errors = play();
      if (gpu_calls::has_failed() && !(may_pass && errors.empty())) {
        EXPECT_THAT(errors, HasSubstr(call + " failed: "));
      }
      // A release that cannot enter the context is not made.
      if (call != "cuCtxPushCurrent") {
        EXPECT_EQ(gpu_calls::leaks(), "");
      }
    }
  }
  gpu_calls::reset();
}

class TensorSinkSimulated : public TensorSink {};
FOR_BACKENDS(TensorSinkSimulated, "simulated");

TEST_P(TensorSinkSimulated, FromAnotherContextTensorsAreCopiedToThePrimaryOne) {
  static std::weak_ptr<Device> other;
  struct Elsewhere final : cudafilters::GpuAccess {
    std::shared_ptr<Device> open(int /*device_id*/) override {
      std::shared_ptr<Device> device = simulated_device_in_another_context();
      other = device;
      return device;
    }
    std::shared_ptr<Device> open_primary(int /*index*/) override { return simulated_device(); }
  };
  cudafilters::gpu_access_factory = [](GstElement*) -> std::unique_ptr<cudafilters::GpuAccess> {
    return std::make_unique<Elsewhere>();
  };
  const Spec spec{"RGBP", 65, 48};
  Pipeline pipeline(with_backend(kFed));
  ASSERT_TRUE(pipeline.play());
  std::vector<TensorPtr> kept;
  for (int frame = 0; frame < 5; ++frame) {
    pipeline.push(scrolled(spec, frame));
    kept.push_back(pull_tensor(pipeline));
  }
  pipeline.stop();
  EXPECT_TRUE(other.expired());
  EXPECT_EQ(pipeline.stats("cudatensorsink").downloaded, 0U);
  expect_gradients(kept, spec);
}

TEST(TensorSinkClass, TakesJustTheFormatsThatAreArrays) {
  const ObjectPtr<GstElement> sink(
      GST_ELEMENT(gst_object_ref_sink(gst_element_factory_make("cudatensorsink", nullptr))));
  const ObjectPtr<GstPad> pad = pad_of(sink.get(), "sink");
  std::vector<std::string> taken;
  for (const std::string& format : template_formats("cudavideoconvert")) {
    if (gst_pad_query_accept_caps(pad.get(), parse_caps(Spec{format, 48, 48}.caps()).get()) !=
        FALSE) {
      taken.push_back(format);
    }
  }
  EXPECT_THAT(taken, testing::UnorderedElementsAreArray(kFormats));
}

TEST(TensorSinkClass, LeavesTheAppsinkProtocolToAppsink) {
  const ObjectPtr<GstElementFactory> factory(gst_element_factory_find("cudatensorsink"));
  EXPECT_FALSE(g_strv_contains(gst_element_factory_get_uri_protocols(factory.get()), "appsink"));
}

}  // namespace
}  // namespace test::tensor_sink_test
