// Downstream's own pools and allocators, which may change what we ask for, refuse it, or fail.
#include <gmock/gmock.h>

#include "tests/support/backends.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/ring.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::downstream_memory_test {
namespace {

using testing::HasSubstr;

GstBufferPoolClass* video_pool_class() {
  return GST_BUFFER_POOL_CLASS(g_type_class_peek(GST_TYPE_VIDEO_BUFFER_POOL));
}

/// A video pool whose class is changed by `init_class`.
ObjectPtr<GstBufferPool> make_pool(const char* type_name, GClassInitFunc init_class) {
  GType type = g_type_from_name(type_name);
  if (type == 0) {
    type = g_type_register_static_simple(GST_TYPE_VIDEO_BUFFER_POOL, type_name,
                                         sizeof(GstVideoBufferPoolClass), init_class,
                                         sizeof(GstVideoBufferPool), nullptr, GTypeFlags{});
  }
  return ObjectPtr<GstBufferPool>(
      GST_BUFFER_POOL(gst_object_ref_sink(g_object_new(type, "name", type_name, nullptr))));
}

/// Has the sink answer allocation queries with the pool, which must outlive the pipeline's run.
void offer(GstElement* sink, GstBufferPool* pool) {
  const auto answer = [](GstPad*, GstPadProbeInfo* info, gpointer offered) {
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) {
      return GST_PAD_PROBE_OK;
    }
    gst_query_add_allocation_pool(query, GST_BUFFER_POOL(offered), 0, 2, 0);
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    return GST_PAD_PROBE_HANDLED;
  };
  gst_pad_add_probe(GST_BASE_SINK_PAD(sink), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer, pool,
                    nullptr);
}

class DownstreamMemory : public BackendTest {
 protected:
  /// Checks and returns a flipped frame, for a sink that offers the pool.
  Sample flip_for(GstBufferPool* pool) {
    Pipeline pipeline(with_backend("appsrc ! cudavflip ! appsink sync=false"));
    offer(pipeline.element("appsink"), pool);
    EXPECT_TRUE(pipeline.play());
    const Image in = Image::noise(spec_, random_);
    pipeline.push(in);
    Sample sample = pipeline.pull();
    EXPECT_EQ(difference(read_sample(sample.get()), reference::flip(in)), "");
    return sample;
  }

  const Spec spec_{"I420", 322, 50};
  Random random_{47};
};
FOR_EACH_BACKEND(DownstreamMemory);

TEST_P(DownstreamMemory, WritesIntoShmsinksMemory) {
  const ScratchDirectory files;
  Pipeline pipeline(with_backend(
      "appsrc ! cudavflip ! shmsink wait-for-connection=false sync=false socket-path=" +
      files.path("socket")));
  const Image in = Image::noise({"NV12", 1280, 720}, random_);
  ASSERT_TRUE(pipeline.set_state(GST_STATE_PAUSED));
  pipeline.push(in);
  ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED));
  const Sample shown(gst_base_sink_get_last_sample(GST_BASE_SINK(pipeline.element("shmsink"))));
  EXPECT_EQ(difference(read_sample(shown.get()), reference::flip(in)), "");
  EXPECT_STREQ(
      G_OBJECT_TYPE_NAME(gst_buffer_peek_memory(gst_sample_get_buffer(shown.get()), 0)->allocator),
      "GstShmSinkAllocator");
}

/// Like the one that unixfdsink offers. Not all builds of GStreamer have one that works.
GType shared_memory_allocator_type() {
  const auto init_class = [](gpointer klass, gpointer /*data*/) {
    GST_ALLOCATOR_CLASS(klass)->alloc = [](GstAllocator* self, gsize size,
                                           GstAllocationParams* /*params*/) {
      return gst_buffer_get_memory(
          make_descriptor_buffer(self, size, GST_FD_MEMORY_FLAG_KEEP_MAPPED).get(), 0);
    };
  };
  static const GType type = g_type_register_static_simple(
      GST_TYPE_FD_ALLOCATOR, "TestSharedMemoryAllocator", sizeof(GstFdAllocatorClass), init_class,
      sizeof(GstFdAllocator), nullptr, GTypeFlags{});
  return type;
}

TEST_P(DownstreamMemory, WritesIntoSharedMemoryThatComesWithoutAPool) {
  const Harness harness(with_backend("cudavflip"));
  auto* allocator =
      GST_ALLOCATOR(gst_object_ref_sink(g_object_new(shared_memory_allocator_type(), nullptr)));
  gst_harness_set_propose_allocator(harness.get(), allocator, nullptr);
  const Image in = Image::noise({"NV12", 320, 240}, random_);
  harness.set_input(in.spec);
  const Buffer out = harness.pass(make_buffer(in));
  EXPECT_EQ(difference(harness.read(out), reference::flip(in)), "");
  EXPECT_EQ(gst_buffer_peek_memory(out.get(), 0)->allocator, allocator);
}

/// As GStreamer's udmabuf pool does: it needs leave to pad rows, and refuses a configuration that
/// it had to change.
gboolean insist_on_padding(GstBufferPool* pool, GstStructure* config) {
  if (gst_buffer_pool_config_has_option(config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT) == FALSE) {
    return FALSE;
  }
  GstVideoAlignment alignment{};
  gst_buffer_pool_config_get_video_alignment(config, &alignment);
  const bool changes = alignment.stride_align[0] != 255;
  std::ranges::fill(alignment.stride_align, 255);
  gst_buffer_pool_config_set_video_alignment(config, &alignment);
  return static_cast<gboolean>(video_pool_class()->set_config(pool, config) != FALSE && !changes);
}

TEST_P(DownstreamMemory, APoolThatInsistsOnPaddedRowsIsUsed) {
  const auto pool = make_pool("TestPaddingPool", [](gpointer klass, gpointer /*data*/) {
    GST_BUFFER_POOL_CLASS(klass)->set_config = insist_on_padding;
  });
  const Sample sample = flip_for(pool.get());
  GstBuffer* frame = gst_sample_get_buffer(sample.get());
  EXPECT_EQ(frame->pool, pool.get());
  EXPECT_EQ(layout_of(frame, spec_).stride[0], 512);
}

gboolean take_only_gray(GstBufferPool* pool, GstStructure* config) {
  GstCaps* caps = nullptr;
  gst_buffer_pool_config_get_params(config, &caps, nullptr, nullptr, nullptr);
  return field_of(caps, "format") == "GRAY8" ? video_pool_class()->set_config(pool, config) : FALSE;
}

TEST_P(DownstreamMemory, APoolThatRefusesIsLeftAside) {
  for (const bool was_configured : {false, true}) {
    const auto pool = make_pool("TestRefusingPool", [](gpointer klass, gpointer /*data*/) {
      GST_BUFFER_POOL_CLASS(klass)->set_config = take_only_gray;
    });
    if (was_configured) {
      GstStructure* config = gst_buffer_pool_get_config(pool.get());
      gst_buffer_pool_config_set_params(config, parse_caps(Spec{"GRAY8", 8, 8}.caps()).get(), 64, 0,
                                        0);
      ASSERT_TRUE(gst_buffer_pool_set_config(pool.get(), config));
    }
    EXPECT_NE(gst_sample_get_buffer(flip_for(pool.get()).get())->pool, pool.get());
  }
}

TEST_P(DownstreamMemory, ABrokenPoolIsNotCalledOutOfMemory) {
  for (const std::string head : {"cudagradientsrc", "videotestsrc ! cudavflip"}) {
    const auto pool = make_pool("TestBrokenPool", [](gpointer klass, gpointer /*data*/) {
      GST_BUFFER_POOL_CLASS(klass)->alloc_buffer =
          [](GstBufferPool*, GstBuffer**, GstBufferPoolAcquireParams*) { return GST_FLOW_ERROR; };
    });
    Pipeline pipeline(with_backend(head + " ! fakesink"));
    offer(pipeline.element("fakesink"), pool.get());
    EXPECT_FALSE(pipeline.run());
    EXPECT_THAT(pipeline.error_text(),
                testing::AllOf(HasSubstr("buffer pool TestBrokenPool gave no output frame"),
                               testing::Not(HasSubstr("memory"))));
  }
}

}  // namespace
}  // namespace test::downstream_memory_test
