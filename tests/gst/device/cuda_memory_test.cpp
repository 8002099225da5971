// CUDAMemory, contexts and streams, beside nvcodec's elements.
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>
#include <gst/cuda/gstcuda.h>

#include <future>
#include <thread>

#include "cuda/open.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/clips.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/gpu_stalls.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/own_context.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/race.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/reference_deinterlace.hpp"
#include "tests/support/ring.hpp"
#include "tests/support/scratch_directory.hpp"
#include "tests/support/tensors.hpp"

namespace test::cuda_memory_test {
namespace {

constexpr const char* kCuda = "video/x-raw(memory:CUDAMemory)";

std::string in_cuda_memory(const Spec& spec) {
  return kCuda + spec.caps().substr(spec.caps().find(','));
}

GstCudaMemory* cuda_memory_of(GstBuffer* buffer) {
  GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
  return gst_is_cuda_memory(memory) != FALSE ? GST_CUDA_MEMORY_CAST(memory) : nullptr;
}

Owned<GstContext> holder_of(GstCudaContext* context) {
  return Owned<GstContext>(gst_context_new_cuda_context(context));
}

/// CUDA memory that has no stream.
Buffer cuda_buffer(GstCudaContext* context, const Image& image) {
  const GstVideoInfo info = image.spec.info();
  Buffer buffer(gst_buffer_new());
  gst_buffer_append_memory(buffer.get(),
                           gst_cuda_allocator_alloc(nullptr, context, nullptr, &info));
  const GstVideoInfo& pitched = cuda_memory_of(buffer.get())->info;
  Layout layout;
  std::ranges::copy(pitched.offset, layout.offset.begin());
  std::ranges::copy(pitched.stride, layout.stride.begin());
  add_video_meta(buffer.get(), image.spec, layout);
  write_buffer(buffer.get(), image);
  return buffer;
}

TEST(CudaMemoryTemplates, ListItWithOrWithoutAGpuButNeverForGray) {
  for (const char* element : {"cudagradientsrc", "cudagray", "cudaflip", "cudakernel"}) {
    const std::vector<std::string> formats = template_formats(element, true);
    EXPECT_THAT(formats, testing::IsSupersetOf({"NV12", "RGBA", "P010_10LE"}));
    EXPECT_THAT(formats, testing::Not(testing::Contains("GRAY8")));
  }
}

class CudaMemory : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!IsSkipped()) {
      ASSERT_TRUE(gst_cuda_load_library());
      gst_cuda_memory_init_once();
    }
  }

  /// Fills a buffer from the pool that the chain proposes, and passes it.
  static Buffer pass_from_pool(const Harness& harness, const Image& image) {
    const ObjectPtr<GstBufferPool> pool = harness.proposed_pool();
    Buffer in = acquire(pool.get());
    write_buffer(in.get(), image);
    gst_buffer_pool_set_active(pool.get(), FALSE);
    return harness.pass(std::move(in));
  }

  Random random_{41};
};
FOR_BACKENDS(CudaMemory, "cuda");

TEST_P(CudaMemory, AllFourPairings) {
  const Image in = Image::noise({"NV12", 1282, 722}, random_);
  const guint64 size = guint64{1282} * 722 * 3 / 2;
  for (const bool cuda_in : {false, true}) {
    for (const bool cuda_out : {false, true}) {
      for (const char* direction : {"vert", "identity"}) {
        const Harness harness(std::string("cudaflip video-direction=") + direction,
                              cuda_out ? kCuda : "");
        harness.set_input(cuda_in ? in_cuda_memory(in.spec) : in.spec.caps());
        const bool passes = cuda_in == cuda_out && direction == std::string("identity");
        const Buffer out =
            passes ? harness.pass(
                         cuda_in ? cuda_buffer(
                                       ObjectPtr<GstCudaContext>(gst_cuda_context_new(0)).get(), in)
                                 : make_buffer(in))
                   : pass_from_pool(harness, in);
        EXPECT_EQ(cuda_memory_of(out.get()) != nullptr, cuda_out);
        EXPECT_EQ(difference(harness.read(out), reference::flip(in, direction)), "");
        EXPECT_EQ(harness.stats("cudaflip").uploaded, cuda_in || passes ? 0 : size);
        EXPECT_EQ(harness.stats("cudaflip").downloaded, cuda_out || passes ? 0 : size);
      }
    }
  }
}

TEST_P(CudaMemory, EveryFormatInTheTemplateWithCleanPadding) {
  for (const std::string element : {"cudaflip video-direction=90r",
                                    "cudaflip video-direction=horiz", "cudainvert", "cudagray"}) {
    const Harness harness(element, kCuda);
    for (const std::string& format : template_formats("cudaflip", true)) {
      const int odd = format == "NV21" ? 0 : 1;  // GStreamer allocates that one too short.
      const Image in = Image::noise({format, 66 + odd, 12 + odd}, random_);
      harness.set_input(in_cuda_memory(in.spec));
      const Buffer out = pass_from_pool(harness, in);
      const Image expected = element == "cudainvert" ? reference::invert(in)
                             : element == "cudagray"
                                 ? reference::gray(in, in.spec)
                                 : reference::flip(in, element.substr(element.find('=') + 1));
      ASSERT_EQ(difference(harness.read(out), expected), "") << element;
      ASSERT_EQ(damage_outside(expected.spec, Mapped(out.get(), GST_MAP_READ).bytes(),
                               layout_of(out.get(), expected.spec), 0),
                "")
          << format;
    }
    EXPECT_EQ(harness.total_stats().uploaded + harness.total_stats().downloaded, 0U);
  }
}

TEST_P(CudaMemory, I420AsTheFirstReleasesOf124LayItOut) {
  // Up to 1.24.3, the V plane of a frame of even height starts in the middle of a row.
  constexpr gsize kPitch = 512;
  const Image in = Image::noise({"I420", 322, 48}, random_);
  const Layout layout{.offset = {0, kPitch * 48, (kPitch * 48) + (kPitch * 49 / 2)},
                      .stride = {kPitch, kPitch, kPitch},
                      .size = kPitch * 48 * 2};
  Bytes bytes(layout.size);
  in.write(bytes.data(), layout);

  // GStreamer's own copies would lose a part of that plane. RGBA as wide as the pitch keeps it.
  const ObjectPtr<GstCudaContext> context(gst_cuda_context_new(0));
  Buffer buffer = cuda_buffer(context.get(), Image({"RGBA", kPitch / 4, 48 * 2}));
  gst_buffer_fill(buffer.get(), 0, bytes.data(), bytes.size());
  gst_buffer_remove_meta(buffer.get(), &gst_buffer_get_video_meta(buffer.get())->meta);
  add_video_meta(buffer.get(), in.spec, layout);

  const Harness harness("cudavflip", "video/x-raw");
  harness.set_input(in_cuda_memory(in.spec));
  EXPECT_EQ(difference(harness.read(harness.pass(std::move(buffer))), reference::flip(in)), "");
  EXPECT_EQ(harness.total_stats().uploaded, 0U);
}

TEST_P(CudaMemory, TheFormatIsChosenBeforeTheMemory) {
  const auto output = [&](const std::string& allowed) {
    const Harness harness("cudagray", allowed);
    harness.set_input(Spec{"NV12", 64, 48});
    const Buffer out = harness.pass(make_buffer(Image({"NV12", 64, 48})));
    return harness.output_field("format") + (cuda_memory_of(out.get()) != nullptr ? " CUDA" : "");
  };
  EXPECT_EQ(output(std::string(kCuda) + "; video/x-raw"), "GRAY8");
  EXPECT_EQ(output(std::string("video/x-raw,format=NV12; ") + kCuda), "NV12 CUDA");
  EXPECT_EQ(output("video/x-raw(ANY),format=NV12"), "NV12");
}

TEST_P(CudaMemory, FromTheSourceThroughAUsersKernel) {
  Pipeline pipeline("cudagradientsrc num-buffers=3 horizontal-speed=5 ! " +
                    in_cuda_memory({"BGRA", 130, 70}) + " ! cudakernel location=" +
                    example_kernel("vflip.cu") + " ! " + kCuda + " ! appsink sync=false");
  const std::vector<Sample> samples = pipeline.collect();
  ASSERT_EQ(samples.size(), 3U) << pipeline.error_text();
  EXPECT_EQ(pipeline.total_stats().uploaded + pipeline.total_stats().downloaded, 0U);
  pipeline.stop();
  EXPECT_EQ(difference(read_sample(samples[2].get()),
                       reference::flip(reference::gradient({"BGRA", 130, 70}, {.scroll = 10}))),
            "");
}

TEST_P(CudaMemory, LinksBothWaysWithNvcodec) {
  if (!has_element("cudaconvert")) {
    GTEST_SKIP() << "needs nvcodec";
  }
  const std::string cuda = std::string(" ! ") + kCuda;
  const Image in = Image::noise({"RGBA", 320, 240}, random_);
  for (const std::string& chain :
       {"cudaupload" + cuda + " ! cudavflip ! cudadownload",
        "cudaupload" + cuda + " ! cudadownload ! video/x-raw ! cudavflip ! cudaupload",
        "cudainvert ! cudaconvert" + cuda + ",format=BGRA ! cudavflip ! cudainvert ! cudaconvert" +
            cuda + ",format=RGBA ! cudadownload"}) {
    Pipeline pipeline("appsrc ! " + chain + " ! appsink sync=false");
    ASSERT_TRUE(pipeline.play()) << chain;
    pipeline.push(in);
    const Sample sample = pipeline.pull();
    ASSERT_NE(sample, nullptr) << chain << pipeline.error_text();
    EXPECT_EQ(difference(read_sample(sample.get()), reference::flip(in)), "") << chain;
  }
}

TEST_P(CudaMemory, FeedsNvjpegenc) {
  if (!has_element("nvjpegenc")) {
    GTEST_SKIP() << "needs nvjpegenc";
  }
  const Spec spec{"I420", 320, 240, Levels::full};
  Pipeline pipeline("cudagradientsrc num-buffers=1 ! " + spec.caps() +
                    " ! cudavflip ! nvjpegenc quality=100 ! jpegdec ! appsink");
  ASSERT_TRUE(pipeline.play());
  EXPECT_EQ(
      difference(read_sample(pipeline.pull().get()), reference::flip(reference::gradient(spec)), 3),
      "");
  EXPECT_EQ(pipeline.total_stats().downloaded, 0U);
}

TEST_P(CudaMemory, DecodedH264StaysOnTheGpu) {
  const char* clip = g_getenv("CUDAFILTERS_H264_MP4");
  if (clip == nullptr || !has_element("nvh264dec")) {
    GTEST_SKIP() << "needs nvh264dec, and CUDAFILTERS_H264_MP4 to name a clip";
  }
  const std::string decode =
      std::string("filesrc location=") + clip + " ! qtdemux ! h264parse ! nvh264dec ! ";
  const std::string sink = " ! appsink sync=false max-buffers=2";
  Pipeline plain(decode + "video/x-raw" + sink);
  Pipeline resident(decode + "cudagray ! cudavflip ! " + kCuda + ",format=NV12" + sink);
  Pipeline to_gray(decode + "cudagray ! video/x-raw,format=GRAY8" + sink);
  ASSERT_TRUE(plain.play() && resident.play() && to_gray.play());
  guint64 gray_bytes = 0;
  while (const Sample sample = plain.pull()) {
    const Image decoded = read_sample(sample.get());
    ASSERT_EQ(difference(read_sample(resident.pull().get()),
                         reference::flip(reference::gray(decoded, decoded.spec))),
              "");
    ASSERT_EQ(difference(read_sample(to_gray.pull().get()),
                         reference::gray(decoded, reference::gray_output(decoded.spec, "GRAY8"))),
              "");
    gray_bytes += decoded.components[0].words.size();
  }
  EXPECT_GT(gray_bytes, 0U);
  EXPECT_EQ(resident.total_stats().uploaded + resident.total_stats().downloaded +
                to_gray.total_stats().uploaded,
            0U);
  EXPECT_EQ(to_gray.total_stats().downloaded, gray_bytes);
}

TEST_P(CudaMemory, StoppingWhileNvdecWritesIntoOurFrameSpoilsNothing) {
  const char* clip = g_getenv("CUDAFILTERS_H264_MP4");
  if (clip == nullptr || !has_element("nvh264dec")) {
    GTEST_SKIP() << "needs nvh264dec, and CUDAFILTERS_H264_MP4 to name a clip";
  }
  // Behind this tee the decoder has a pool of its own, which we pin.
  for (const char* queue : {"", "queue ! ", "tee name=t ! queue ! fakesink t. ! queue ! "}) {
    for (int stop = 0; stop < 12; ++stop) {
      const Pipeline pipeline(std::string("filesrc location=") + clip +
                              " ! qtdemux ! h264parse ! nvh264dec ! video/x-raw ! " + queue +
                              "cudavflip ! fakesink");
      ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING)) << pipeline.error_text();
      std::this_thread::sleep_for(std::chrono::microseconds(pick(random_, 0, 30000)));
      pipeline.stop();
      ASSERT_EQ(pipeline.error_text(), "");
    }
  }
}

TEST_P(CudaMemory, InputFromAnotherContextMovesUsThere) {
  const std::array contexts{ObjectPtr<GstCudaContext>(gst_cuda_context_new(0)),
                            ObjectPtr<GstCudaContext>(gst_cuda_context_new(0))};
  const Harness harness("cudakernel location=" + example_kernel("vflip.cu") + " ! cudainvert",
                        kCuda);
  harness.set_input(in_cuda_memory({"RGBA", 64, 48}));
  for (const int index : {0, 0, 1, 0}) {
    const Image in = Image::noise({"RGBA", 64, 48}, random_);
    const Buffer out = harness.pass(cuda_buffer(contexts[index].get(), in));
    EXPECT_EQ(cuda_memory_of(out.get())->context, contexts[index].get());
    EXPECT_EQ(difference(harness.read(out), reference::invert(reference::flip(in))), "");
  }
  EXPECT_EQ(harness.total_stats().uploaded, 0U);
}

TEST_P(CudaMemory, TheDeinterlacerGivesWhatItHoldsBeforeItMovesToAnotherContext) {
  const Spec spec{"NV12", 322, 48};
  const Harness harness("cudavideodeinterlace", kCuda);
  harness.set_input(in_cuda_memory(spec) + kTopFirst);
  Clip expected;
  for (int round = 0; round < 2; ++round) {
    const ObjectPtr<GstCudaContext> context(gst_cuda_context_new(0));
    const Clip clip = moving_noise(spec, 3, random_);
    for (const Image& frame : clip) {
      EXPECT_EQ(harness.push(cuda_buffer(context.get(), frame)), GST_FLOW_OK);
    }
    std::ranges::copy(reference::deinterlace(clip), std::back_inserter(expected));
  }
  const std::vector<Buffer> out = pull_to_end(harness);
  ASSERT_EQ(difference(out, expected), "");
  EXPECT_NE(cuda_memory_of(out[5].get())->context, cuda_memory_of(out[6].get())->context);
  EXPECT_EQ(harness.total_stats().uploaded + harness.total_stats().downloaded, 0U);
}

TEST_P(CudaMemory, TheDeinterlacerDelaysNoProgressiveFrameThatChangesItsMemory) {
  const Image in = Image::noise({"NV12", 322, 48}, random_);
  const Harness harness("cudavideodeinterlace", kCuda);
  EXPECT_EQ(difference(harness.pass(in), in), "");
  EXPECT_EQ(gst_harness_query_latency(harness.get()), 0U);
}

TEST_P(CudaMemory, TheStreamOfDownstreamsPoolIsOfferedUpstream) {
  const Harness harness(std::string("cudavflip ! ") + kCuda + " ! cudainvert", kCuda);
  const Image in({"RGBA", 64, 48});
  harness.set_input(in_cuda_memory(in.spec));
  const ObjectPtr<GstBufferPool> pool = harness.proposed_pool();
  const Buffer input = acquire(pool.get());
  gst_buffer_pool_set_active(pool.get(), FALSE);
  const Buffer out = harness.pass(Buffer(gst_buffer_ref(input.get())));
  ASSERT_NE(gst_cuda_memory_get_stream(cuda_memory_of(out.get())), nullptr);
  EXPECT_EQ(gst_cuda_memory_get_stream(cuda_memory_of(input.get())),
            gst_cuda_memory_get_stream(cuda_memory_of(out.get())));
}

TEST_P(CudaMemory, FramesOutliveTheApplicationsContext) {
  const Image in = Image::noise({"I420", 640, 480}, random_);
  Buffer downloaded;
  Buffer left_on_gpu;
  {
    const OwnContext own;
    const ObjectPtr<GstCudaContext> wrapped(gst_cuda_context_new_wrapped(own.get(), 0));
    {
      const Harness harness("cudavflip ! video/x-raw ! identity ! cudainvert", "",
                            holder_of(wrapped.get()).get());
      const auto keep = +[](GstElement*, GstBuffer* buffer, Buffer* kept) {
        kept->reset(gst_buffer_ref(buffer));
      };
      g_signal_connect(harness.element("identity"), "handoff", G_CALLBACK(keep), &left_on_gpu);
      harness.set_input(in.spec);
      downloaded = harness.pass(make_buffer(in));
      EXPECT_EQ(harness.stats("cudavflip").downloaded, 0U);
      EXPECT_GT(GST_OBJECT_REFCOUNT_VALUE(wrapped.get()), 2);
    }
    EXPECT_EQ(GST_OBJECT_REFCOUNT_VALUE(wrapped.get()), 1);
  }
  EXPECT_EQ(difference(read_buffer(left_on_gpu.get(), in.spec), reference::flip(in)), "");
  EXPECT_EQ(
      difference(read_buffer(downloaded.get(), in.spec), reference::invert(reference::flip(in))),
      "");
}

TEST_P(CudaMemory, TensorsOutliveTheContextThatTheirFramesWereIn) {
  const Spec spec{"RGBP", 642, 361};
  std::vector<Image> sent;
  std::vector<TensorPtr> kept;
  {
    const std::array contexts{ObjectPtr<GstCudaContext>(gst_cuda_context_new(0)),
                              ObjectPtr<GstCudaContext>(gst_cuda_context_new(0))};
    Pipeline pipeline("appsrc ! cudatensorsink backend=cuda sync=false");
    GstAppSrc* source = GST_APP_SRC(pipeline.element("appsrc"));
    gst_app_src_set_caps(source, parse_caps(in_cuda_memory(spec)).get());
    ASSERT_TRUE(pipeline.play());
    for (const int index : {0, 0, 1, 0}) {
      sent.push_back(Image::noise(spec, random_));
      gst_app_src_push_buffer(source, cuda_buffer(contexts[index].get(), sent.back()).release());
      kept.push_back(pull_tensor(pipeline));
      ASSERT_NE(kept.back(), nullptr) << pipeline.error_text();
    }
    EXPECT_EQ(pipeline.total_stats().uploaded + pipeline.total_stats().downloaded, 0U);
    pipeline.stop();
    EXPECT_EQ(GST_OBJECT_REFCOUNT_VALUE(contexts[0].get()), 1);
  }
  const TensorConsumer consumer(cudafilters::cuda::open_primary(0));
  for (std::size_t frame = 0; frame < sent.size(); ++frame) {
    EXPECT_EQ(difference(consumer.read(kept[frame]->dl_tensor, spec), sent[frame]), "");
  }
}

TEST_P(CudaMemory, AMappingOutlivesTheApplicationsContext) {
  const Image in = Image::noise({"I420", 640, 480}, random_);
  Buffer out;
  std::optional<Mapped> mapped;
  {
    const OwnContext own;
    const ObjectPtr<GstCudaContext> wrapped(gst_cuda_context_new_wrapped(own.get(), 0));
    {
      const Harness harness("cudavflip", "", holder_of(wrapped.get()).get());
      harness.set_input(in.spec);
      out = harness.pass(make_buffer(in));
      mapped.emplace(out.get(), GST_MAP_READ);
    }
    EXPECT_EQ(GST_OBJECT_REFCOUNT_VALUE(wrapped.get()), 1);
    EXPECT_EQ(gpu_calls::live_pinnings(), 1);
  }
  EXPECT_EQ(gpu_calls::live_pinnings(), 0);
  mapped.reset();
  EXPECT_EQ(difference(read_buffer(out.get(), in.spec), reference::flip(in)), "");
}

TEST_P(CudaMemory, PinnedInputOutlivesTheApplicationsContext) {
  const Spec spec{"I420", 640, 480};
  const Buffer buffer = pooled(make_buffer(Image(spec)));
  for (int context = 0; context < 2; ++context) {
    {
      const OwnContext own;
      const ObjectPtr<GstCudaContext> wrapped(gst_cuda_context_new_wrapped(own.get(), 0));
      const Harness harness("cudavflip", "", holder_of(wrapped.get()).get());
      harness.set_input(spec);
      for (int frame = 0; frame < 6; ++frame) {
        const Image in = Image::noise(spec, random_);
        write_buffer(buffer.get(), in);
        const Buffer out = harness.pass(Buffer(gst_buffer_ref(buffer.get())));
        EXPECT_EQ(difference(harness.read(out), reference::flip(in)), "");
      }
      EXPECT_EQ(harness.total_stats().staged, 2 * spec.info().size);
      // Alone, as when it is taken out of a playing pipeline, which leaves the memory pinned.
      gst_element_set_state(harness.element("cudavflip"), GST_STATE_NULL);
      EXPECT_EQ(gpu_calls::live_pinnings(), 1);
    }
    EXPECT_EQ(gpu_calls::live_pinnings(), 0);
  }
}

TEST_P(CudaMemory, MemoryThatIsPinnedForAnotherContextIsStaged) {
  const Spec spec{"I420", 640, 480};
  const Buffer buffer = pooled(make_buffer(Image(spec)));
  const ObjectPtr<GstCudaContext> context(gst_cuda_context_new(0));
  const ObjectPtr<GstCudaContext> other_context(gst_cuda_context_new(0));
  const Harness first("cudavflip", "", holder_of(context.get()).get());
  const Harness second("cudavflip", "", holder_of(other_context.get()).get());
  first.set_input(spec);
  second.set_input(spec);
  for (int frame = 0; frame < 6; ++frame) {
    const Image in = Image::noise(spec, random_);
    write_buffer(buffer.get(), in);
    for (const Harness* harness : {&first, &second}) {
      const Buffer out = harness->pass(Buffer(gst_buffer_ref(buffer.get())));
      EXPECT_EQ(difference(harness->read(out), reference::flip(in)), "");
    }
  }
  EXPECT_EQ(first.total_stats().staged, 2 * spec.info().size);
  EXPECT_EQ(second.total_stats().staged, 6 * spec.info().size);
}

TEST_P(CudaMemory, TwoPipelinesShareAContextWhileOneRestarts) {
  const ObjectPtr<GstCudaContext> context(gst_cuda_context_new(0));
  const auto stream = [&](int starts, int frames, const std::string& memory) {
    Pipeline pipeline(
        "cudagradientsrc horizontal-speed=1 ! " + memory +
        ",format=RGBA,width=64,height=48 ! cudavflip ! appsink sync=false max-buffers=2");
    gst_element_set_context(pipeline.bin(), holder_of(context.get()).get());
    int right = 0;
    for (int start = 0; start < starts && pipeline.play(); ++start, pipeline.stop()) {
      for (int frame = 0; frame < frames; ++frame) {
        const Image expected =
            reference::flip(reference::gradient({"RGBA", 64, 48}, {.scroll = frame}));
        right += difference(read_sample(pipeline.pull().get()), expected).empty() ? 1 : 0;
      }
    }
    return right;
  };
  auto steady = std::async(std::launch::async, stream, 1, 1000, "video/x-raw");
  EXPECT_EQ(stream(20, 10, kCuda), 200);
  EXPECT_EQ(steady.get(), 1000);
  EXPECT_EQ(GST_OBJECT_REFCOUNT_VALUE(context.get()), 1);
}

TEST_P(CudaMemory, RaceWithAProducerOnItsOwnStream) {
  const GpuStalls stalls;
  const Spec spec{"RGBA", 1280, 720};
  // The fickle reader waits for two frames in four, so half the time it does as it did last.
  for (const auto& [output, fickle_reader] :
       {std::pair{kCuda, false}, std::pair{kCuda, true}, std::pair{"video/x-raw", false}}) {
    const Harness harness("cudavflip ! identity", output);
    int frames_read = 0;
    const auto sometimes_wait = +[](GstElement*, GstBuffer* buffer, int* count) {
      if ((*count)++ % 4 < 2) {
        gst_cuda_memory_sync(cuda_memory_of(buffer));
      }
    };
    if (fickle_reader) {
      g_signal_connect(harness.element("identity"), "handoff", G_CALLBACK(sometimes_wait),
                       &frames_read);
    }
    harness.set_input(in_cuda_memory(spec));
    const ObjectPtr<GstBufferPool> pool = harness.proposed_pool(1);
    ASSERT_EQ(cudaSetDevice(0), cudaSuccess);  // The primary context, where the element is.
    cudaStream_t own = nullptr;
    ASSERT_EQ(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking), cudaSuccess);
    Bytes pixels(spec.info().size);
    const auto write = [&](GstBuffer* buffer, int rows) {
      const Mapped device(buffer, static_cast<GstMapFlags>(GST_MAP_WRITE | GST_MAP_CUDA));
      const std::size_t row_bytes = std::size_t{4} * spec.width;
      EXPECT_EQ(cudaMemcpy2DAsync(device.data(), layout_of(buffer, spec).stride[0], pixels.data(),
                                  row_bytes, row_bytes, rows, cudaMemcpyHostToDevice, own),
                cudaSuccess);
      EXPECT_EQ(cudaStreamSynchronize(own), cudaSuccess);
    };
    EXPECT_EQ(race::count_wrong_frames(spec, 2000,
                                       [&](int frame) {
                                         Buffer buffer = acquire(pool.get());
                                         race::draw(pixels.data(), 4 * spec.width, spec, frame);
                                         write(buffer.get(), spec.height);
                                         Buffer out = harness.pass(std::move(buffer));
                                         std::ranges::fill(std::span(pixels).first(16), 0xee);
                                         write(acquire(pool.get()).get(), 1);
                                         return out;
                                       }),
              0)
        << output << (fickle_reader ? ", fickle reader" : "");
    EXPECT_EQ(cudaStreamDestroy(own), cudaSuccess);
    gst_buffer_pool_set_active(pool.get(), FALSE);
  }
}

}  // namespace
}  // namespace test::cuda_memory_test
