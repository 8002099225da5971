// The neighbours' memory, pinned where it lies.
#include <sys/mman.h>

#include <fstream>
#include <future>

#include "tests/support/backends.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/ring.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::pinning_test {
namespace {

/// A memory is pinned after its second visit.
constexpr int kLapsToPin = 2;
/// Enough for the pinning to have paid.
constexpr int kLaps = 5;

Ring ring_of(Buffer buffer) {
  Ring ring;
  ring.push_back(std::move(buffer));
  return ring;
}

class Pinning : public BackendTest {
 protected:
  /// Sends new noise in each buffer, checks what a flip made of it, and returns the bytes staged.
  guint64 stream(const Harness& harness, const Ring& ring, int laps) {
    const guint64 before = harness.total_stats().staged;
    for (int lap = 0; lap < laps; ++lap) {
      for (const Buffer& buffer : ring) {
        const Image in = Image::noise(spec_, random_);
        write_buffer(buffer.get(), in);
        EXPECT_EQ(difference(pass(harness, buffer), reference::flip(in)), "") << "lap " << lap;
      }
    }
    return harness.total_stats().staged - before;
  }

  static Image pass(const Harness& harness, const Buffer& buffer) {
    return harness.read(harness.pass(Buffer(gst_buffer_ref(buffer.get()))));
  }

  void expect_pinned(const Harness& harness, const Ring& ring) {
    harness.set_input(spec_);
    EXPECT_GT(stream(harness, ring, kLapsToPin), 0U);
    const int pinnings = pin_calls();
    EXPECT_EQ(stream(harness, ring, kLaps), 0U);
    EXPECT_EQ(pin_calls(), pinnings);
  }

  void expect_staged(const Harness& harness, const Ring& ring) {
    harness.set_input(spec_);
    EXPECT_EQ(stream(harness, ring, kLaps), kLaps * ring.size() * frame_bytes());
  }

  static int pin_calls() { return gpu_calls::count("cudaHostRegister"); }
  [[nodiscard]] gsize frame_bytes() const { return spec_.info().size; }

  Spec spec_{"NV12", 128, 72};
  Random random_{41};
};
FOR_EACH_DEVICE(Pinning);

TEST_P(Pinning, ARingIsStagedTwiceAndThenNoMore) {
  const Harness harness(with_backend("cudavflip"));
  harness.set_input(spec_);
  const Ring ring = make_ring(4, spec_);
  EXPECT_EQ(stream(harness, ring, kLapsToPin + kLaps), kLapsToPin * ring.size() * frame_bytes());
  EXPECT_EQ(harness.total_stats().uploaded, (kLapsToPin + kLaps) * ring.size() * frame_bytes());
}

TEST_P(Pinning, MemoryThatNoPoolVouchesForIsNever) {
  const Addresses addresses(1, frame_bytes());
  const Harness harness(with_backend("cudavflip"));
  expect_pinned(harness, make_ring(2, spec_));
  const int pinnings = pin_calls();
  expect_staged(harness, ring_of(addresses.buffer_at(0)));
  expect_staged(harness, ring_of(make_buffer(Image(spec_))));
  EXPECT_EQ(pin_calls(), pinnings);
}

TEST_P(Pinning, AWrappedFileMapNeverFreezes) {
  const ScratchDirectory files;
  const std::string path = files.path("frame");
  const auto save = [&](const Image& image) {
    Bytes bytes(frame_bytes());
    image.write(bytes.data(), Layout::usual(spec_));
    std::ofstream(path, std::ios::binary)
        .write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  };
  save(Image(spec_));
  // Writable, which makes it a private map, and one that the driver agrees to pin.
  GMappedFile* file = g_mapped_file_new(path.c_str(), TRUE, nullptr);
  ASSERT_NE(file, nullptr);
  const Buffer kept(gst_buffer_new_wrapped_full(
      GstMemoryFlags{}, g_mapped_file_get_contents(file), frame_bytes(), 0, frame_bytes(), file,
      [](gpointer mapped) { g_mapped_file_unref(static_cast<GMappedFile*>(mapped)); }));
  const Harness harness(with_backend("cudavflip"));
  harness.set_input(spec_);
  for (int frame = 0; frame < 2 * kLaps; ++frame) {
    const Image in = Image::noise(spec_, random_);
    save(in);
    const Buffer sent(frame < kLaps ? gst_buffer_ref(kept.get()) : gst_buffer_copy(kept.get()));
    EXPECT_EQ(difference(pass(harness, sent), reference::flip(in)), "") << frame;
  }
  EXPECT_EQ(harness.total_stats().staged, 2 * kLaps * frame_bytes());
}

TEST_P(Pinning, APoolsMemoryInShallowCopies) {
  const Harness harness(with_backend("cudavflip"));
  harness.set_input(spec_);
  const Ring ring = make_ring(1, spec_);
  for (int frame = 0; frame < kLaps; ++frame) {
    const Image in = Image::noise(spec_, random_);
    write_buffer(ring[0].get(), in);
    const Buffer copy(gst_buffer_copy(Buffer(gst_buffer_copy(ring[0].get())).get()));
    EXPECT_EQ(difference(pass(harness, copy), reference::flip(in)), "");
  }
  EXPECT_EQ(harness.total_stats().staged, kLapsToPin * frame_bytes());
}

TEST_P(Pinning, APoolDoesNotVouchForMemoryThatWasPutInItsBufferLater) {
  const Addresses addresses(1, frame_bytes());
  const Buffer own = addresses.buffer_at(0);
  const Harness harness(with_backend("cudavflip"));
  expect_pinned(harness, make_ring(1, spec_));
  const int pinnings = pin_calls();
  for (const bool appends : {false, true}) {
    for (const bool to_a_copy : {false, true}) {
      const Buffer taken = pooled(appends ? Buffer(gst_buffer_new()) : make_buffer(Image(spec_)));
      const Buffer copy(to_a_copy ? gst_buffer_copy(taken.get()) : nullptr);
      const Buffer& changed = to_a_copy ? copy : taken;
      (appends ? gst_buffer_append_memory : gst_buffer_replace_all_memory)(
          changed.get(), gst_buffer_get_memory(own.get(), 0));
      const guint64 before = harness.total_stats().staged;
      for (int frame = 0; frame < kLaps; ++frame) {
        EXPECT_NE(harness.pass(Buffer(gst_buffer_ref(changed.get()))), nullptr);
        EXPECT_NE(harness.pass(Buffer(gst_buffer_copy(changed.get()))), nullptr);
      }
      EXPECT_EQ(harness.total_stats().staged - before, 2 * kLaps * frame_bytes());
    }
  }
  EXPECT_EQ(pin_calls(), pinnings);
}

TEST_P(Pinning, EveryFormatWithAnyPadding) {
  const Harness harness(with_backend("cudavflip"));
  for (const std::string& format : template_formats("cudavflip")) {
    spec_ = {format, pick(random_, 1, 40), pick(random_, 1, 12)};
    SCOPED_TRACE(spec_);
    expect_pinned(harness, make_ring(1, [&](int) {
                    return make_buffer(Image(spec_), Layout::padded(spec_, random_, 1));
                  }));
  }
}

TEST_P(Pinning, EachPlaneInAMemoryOfItsOwn) {
  const Layout layout = Layout::usual(spec_);
  const Harness harness(with_backend("cudavflip"));
  harness.set_input(spec_);
  Buffer planes(gst_buffer_new_allocate(nullptr, layout.offset[1], nullptr));
  gst_buffer_append_memory(planes.get(),
                           gst_allocator_alloc(nullptr, frame_bytes() - layout.offset[1], nullptr));
  planes = pooled(std::move(planes));
  for (int frame = 0; frame < kLaps; ++frame) {
    const Image in = Image::noise(spec_, random_);
    gst_buffer_fill(planes.get(), 0, Mapped(make_buffer(in).get(), GST_MAP_READ).data(),
                    frame_bytes());
    EXPECT_EQ(difference(pass(harness, planes), reference::flip(in)), "");
  }
  EXPECT_EQ(gst_buffer_n_memory(planes.get()), 2U);
  EXPECT_EQ(harness.total_stats().staged, kLapsToPin * frame_bytes());
}

TEST_P(Pinning, APoolThatIsMadeAgainAtTheSameAddresses) {
  const Addresses addresses(3, frame_bytes());
  const Harness harness(with_backend("cudavflip"));
  for (int pool = 0; pool < 4; ++pool) {
    Ring ring = make_ring(3, [&](int slot) { return addresses.buffer_at(slot); });
    expect_pinned(harness, ring);
    const int pinned = gpu_calls::live_pinnings();
    ring.clear();
    EXPECT_EQ(gpu_calls::live_pinnings(), pinned - 3);
  }
}

TEST_P(Pinning, FreshMemoryAtOneAddressIsNever) {
  const Addresses addresses(1, frame_bytes());
  const Harness harness(with_backend("cudavflip"));
  harness.set_input(spec_);
  const auto send = [&] {
    return stream(harness, make_ring(1, [&](int) { return addresses.buffer_at(0); }), 1);
  };
  send();
  const int pinnings = pin_calls();
  for (int frame = 0; frame < 10; ++frame) {
    EXPECT_EQ(send(), frame_bytes());
  }
  EXPECT_EQ(pin_calls(), pinnings);
}

TEST_P(Pinning, ANewSizeInTheSameMemoryOrInNew) {
  const Harness harness(with_backend("cudavflip"));
  const Ring first = make_ring(3, spec_);
  expect_pinned(harness, first);

  spec_ = {"NV12", 64, 36};
  harness.set_input(spec_);
  EXPECT_EQ(stream(harness, first, kLaps), 0U);

  spec_ = {"RGBA", 200, 100};
  expect_pinned(harness, make_ring(3, spec_));
}

TEST_P(Pinning, TwoElementsBehindATeeShareThePinning) {
  Pipeline pipeline(
      with_backend("appsrc ! tee name=t t. ! queue ! cudavflip ! appsink name=a sync=false "
                   "t. ! queue ! cudainvert ! appsink name=b sync=false"));
  GstAppSrc* source = GST_APP_SRC(pipeline.element("appsrc"));
  gst_app_src_set_caps(source, parse_caps(spec_.caps()).get());
  ASSERT_TRUE(pipeline.play());
  const ObjectPtr<GstBufferPool> pool = make_fixed_pool(spec_, 2);
  for (int frame = 0; frame < 30; ++frame) {
    Buffer buffer = acquire(pool.get());
    const Image in = Image::noise(spec_, random_);
    write_buffer(buffer.get(), in);
    gst_app_src_push_buffer(source, buffer.release());
    EXPECT_EQ(difference(read_sample(pipeline.pull("a").get()), reference::flip(in)), "");
    EXPECT_EQ(difference(read_sample(pipeline.pull("b").get()), reference::invert(in)), "");
  }
  EXPECT_EQ(pipeline.stats("cudavflip").staged, kLapsToPin * 2 * frame_bytes());
  EXPECT_EQ(pipeline.stats("cudainvert").staged, kLapsToPin * 2 * frame_bytes());
  EXPECT_EQ(gpu_calls::refused_pinnings(), 0);
  pipeline.stop();
  gst_buffer_pool_set_active(pool.get(), FALSE);
}

TEST_P(Pinning, TwoPipelinesOnOneRingWhileOneRestarts) {
  std::vector<Image> expected;
  const Ring ring = make_ring(4, [&](int) {
    const Image in = Image::noise(spec_, random_);
    expected.push_back(reference::flip(in));
    return make_buffer(in);
  });
  const auto play = [&](int laps) {
    const Harness harness(with_backend("cudavflip"));
    harness.set_input(spec_);
    for (std::size_t frame = 0; frame < laps * ring.size(); ++frame) {
      const std::size_t index = frame % ring.size();
      ASSERT_EQ(difference(pass(harness, ring[index]), expected[index]), "");
    }
    EXPECT_EQ(harness.total_stats().staged, kLapsToPin * ring.size() * frame_bytes());
  };
  auto steady = std::async(std::launch::async, play, 50);
  for (int start = 0; start < 10; ++start) {
    play(kLaps);
  }
  steady.get();
  EXPECT_EQ(gpu_calls::leaks(), "");
}

TEST_P(Pinning, MemoryOutlivesTheElement) {
  const Ring ring = make_ring(3, spec_);
  for (int element = 0; element < 3; ++element) {
    expect_pinned(Harness(with_backend("cudavflip")), ring);
    EXPECT_EQ(gpu_calls::leaks(), "");
  }
}

TEST_P(Pinning, NothingIsUnpinnedWhileThePipelinePlays) {
  Pipeline pipeline(with_backend("appsrc ! cudavflip ! appsink sync=false"));
  GstElement* source = pipeline.element("appsrc");
  const ObjectPtr<GstElement> filter = cudafilters::add_reference(pipeline.element("cudavflip"));
  gst_app_src_set_caps(GST_APP_SRC(source), parse_caps(spec_.caps()).get());
  ASSERT_TRUE(pipeline.play());
  Buffer buffer = pooled(make_buffer(Image(spec_)));
  const auto feed = [&] {
    for (int frame = 0; frame < kLaps; ++frame) {
      gst_app_src_push_buffer(GST_APP_SRC(source), gst_buffer_ref(buffer.get()));
      ASSERT_NE(pipeline.pull(), nullptr);
    }
  };
  feed();
  gst_element_set_state(filter.get(), GST_STATE_NULL);
  EXPECT_EQ(gpu_calls::live_pinnings(), 1);

  const int unpinnings = gpu_calls::count("cudaHostUnregister");
  gst_element_unlink(source, filter.get());
  ASSERT_TRUE(gst_element_link(source, filter.get()));
  ASSERT_TRUE(gst_element_sync_state_with_parent(filter.get()));
  feed();
  EXPECT_EQ(gpu_calls::count("cudaHostUnregister"), unpinnings);
  EXPECT_EQ(pipeline.total_stats().staged, kLapsToPin * frame_bytes());

  gst_bin_remove(GST_BIN(pipeline.bin()), filter.get());
  gst_element_set_state(filter.get(), GST_STATE_NULL);
  EXPECT_EQ(gpu_calls::live_pinnings(), 1);
  buffer.reset();
  EXPECT_EQ(gpu_calls::leaks(), "");
}

TEST_P(Pinning, MemoriesThatAreMergedForOneMapAreStaged) {
  const Harness harness(with_backend("cudavflip"));
  const Ring ring = make_ring(4, spec_);
  expect_pinned(harness, ring);
  const Image in = Image::noise(spec_, random_);
  const Buffer halves(gst_buffer_new_allocate(nullptr, frame_bytes() / 2, nullptr));
  gst_buffer_append_memory(halves.get(), gst_allocator_alloc(nullptr, frame_bytes() / 2, nullptr));
  gst_buffer_fill(halves.get(), 0, Mapped(make_buffer(in).get(), GST_MAP_READ).data(),
                  frame_bytes());
  const int pinnings = pin_calls();
  EXPECT_EQ(difference(pass(harness, halves), reference::flip(in)), "");
  EXPECT_EQ(pin_calls(), pinnings);
}

TEST_P(Pinning, ReadOnlyPagesAreStagedAndAskedForOnce) {
  const Addresses addresses(1, frame_bytes());
  const Buffer buffer = pooled(addresses.buffer_at(0));
  const Image in = Image::noise(spec_, random_);
  write_buffer(buffer.get(), in);
  ASSERT_EQ(mprotect(Mapped(buffer.get(), GST_MAP_READ).data(), frame_bytes(), PROT_READ), 0);
  const Harness harness(with_backend("cudavflip"));
  harness.set_input(spec_);
  for (int frame = 0; frame < kLaps; ++frame) {
    EXPECT_EQ(difference(pass(harness, buffer), reference::flip(in)), "");
  }
  EXPECT_EQ(harness.total_stats().staged, kLaps * frame_bytes());
  EXPECT_EQ(gpu_calls::refused_pinnings(), 1);
  EXPECT_TRUE(harness.warnings().empty());
}

TEST_P(Pinning, PagesThatSomebodyElseHasPinnedAreStaged) {
  Bytes pages(frame_bytes());
  const auto wrap = [&](int) {
    return Buffer(gst_buffer_new_wrapped_full(GstMemoryFlags{}, pages.data(), pages.size(), 0,
                                              pages.size(), nullptr, nullptr));
  };
  const Harness harness(with_backend("cudavflip"));
  Ring first = make_ring(1, wrap);
  const Ring second = make_ring(1, wrap);
  expect_pinned(harness, first);
  expect_staged(harness, second);
  first.clear();
  expect_staged(harness, second);
  EXPECT_EQ(gpu_calls::refused_pinnings(), 1);
}

TEST_P(Pinning, ARingOfTwoHasEachBufferBackBeforeDownstreamHasTheFrame) {
  // Much larger than the frames, which does not make them more.
  const ObjectPtr<GstBufferPool> pool = make_fixed_pool({"RGBA", 256, 144}, 2);
  const Harness harness(with_backend("cudavflip ! cudainvert"));
  harness.set_input(spec_);
  GstBufferPoolAcquireParams never_wait{.flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT};
  // The driver is filling one all the time. It gets the other, and at once writes to it.
  Buffer filling = acquire(pool.get());
  int back_in_time = 0;
  on_each_buffer(harness.get()->sinkpad, [&](Buffer&) {
    if (GstBuffer* back = nullptr;
        gst_buffer_pool_acquire_buffer(pool.get(), &back, &never_wait) == GST_FLOW_OK) {
      gst_buffer_memset(Buffer(back).get(), 0, 0xee, frame_bytes());
      ++back_in_time;
    }
  });
  for (int frame = 0; frame < 20; ++frame) {
    const Image in = Image::noise(spec_, random_);
    gst_buffer_set_size(filling.get(), static_cast<gssize>(frame_bytes()));
    write_buffer(filling.get(), in);
    Buffer filled = std::exchange(filling, acquire(pool.get()));
    EXPECT_EQ(difference(harness.read(harness.pass(std::move(filled))),
                         reference::invert(reference::flip(in))),
              "");
  }
  EXPECT_EQ(back_in_time, 20);
  EXPECT_EQ(harness.total_stats().staged, kLapsToPin * 2 * frame_bytes());
  filling.reset();
  gst_buffer_pool_set_active(pool.get(), FALSE);
}

TEST_P(Pinning, ThePropertyForbidsIt) {
  const Harness harness(with_backend("cudavflip pin-input=false"));
  const Ring ring = make_ring(2, spec_);
  expect_staged(harness, ring);
  const int own = gpu_calls::live_pinnings();
  harness.set("cudavflip", "pin-input", "true");
  expect_pinned(harness, ring);
  EXPECT_EQ(gpu_calls::live_pinnings(), own + 2);
  harness.set("cudavflip", "pin-input", "false");
  expect_staged(harness, ring);
}

TEST_P(Pinning, AHugeRingStaysWithinTheBudget) {
  constexpr int kAllowed = 192;  // Three quarters of 256 MiB, at 1 MiB each.
  spec_ = {"GRAY8", 8, 2};
  const Harness harness(with_backend("cudavflip"));
  harness.set_input(spec_);
  for (int round = 0; round < 2; ++round) {
    const Ring ring = make_ring(300, spec_);
    stream(harness, ring, kLapsToPin + kLaps);
    EXPECT_LE(gpu_calls::live_pinnings(), kAllowed + 1);  // And a frame of staging.
    const guint64 staged_frames = stream(harness, ring, 1) / frame_bytes();
    EXPECT_GE(staged_frames, 300U - kAllowed);
    EXPECT_LE(staged_frames, 300U - kAllowed + 4);  // The output frames count too.
  }
}

TEST_P(Pinning, AHugeRingThatEndsDoesNotSpoilItForTheNext) {
  spec_ = {"GRAY8", 8, 2};
  const Harness harness(with_backend("cudavflip"));
  harness.set_input(spec_);
  Ring huge = make_ring(200, spec_);
  stream(harness, huge, 30);
  for (Buffer& buffer : huge) {
    EXPECT_NE(harness.pass(std::move(buffer)), nullptr);
  }
  const Ring next = make_ring(4, spec_);
  stream(harness, next, 16);
  EXPECT_EQ(stream(harness, next, 1), 0U);

  gst_buffer_pool_set_active(harness.proposed_pool().get(), FALSE);
  spec_.width *= 2;
  expect_pinned(harness, make_ring(4, spec_));
}

TEST_P(Pinning, ADmabufWithNoPoolWhetherOrNotItStaysMapped) {
  const ObjectPtr<GstAllocator> allocator(gst_dmabuf_allocator_new());
  for (const GstFdMemoryFlags flags : {GST_FD_MEMORY_FLAG_NONE, GST_FD_MEMORY_FLAG_KEEP_MAPPED}) {
    expect_pinned(Harness(with_backend("cudavflip")),
                  ring_of(make_descriptor_buffer(allocator.get(), frame_bytes(), flags)));
  }
}

TEST_P(Pinning, ADescriptorThatMayBeMappedPrivatelyIsStaged) {
  const ObjectPtr<GstAllocator> allocator(gst_fd_allocator_new());
  const auto flags = static_cast<GstFdMemoryFlags>(GST_FD_MEMORY_FLAG_KEEP_MAPPED |
                                                   GST_FD_MEMORY_FLAG_MAP_PRIVATE);
  expect_staged(Harness(with_backend("cudavflip")), make_ring(2, [&](int) {
                  return make_descriptor_buffer(allocator.get(), frame_bytes(), flags);
                }));
}

TEST_P(Pinning, FramesCutFromAPoolsBlockDoNotMakeItComeBack) {
  constexpr gsize kFrames = 10;
  const Harness harness(with_backend("cudavflip"));
  harness.set_input(spec_);
  const Buffer block =
      pooled(Buffer(gst_buffer_new_allocate(nullptr, kFrames * frame_bytes(), nullptr)));
  const auto lap = [&] {
    std::vector<Image> images;
    for (gsize frame = 0; frame < kFrames; ++frame) {
      images.push_back(Image::noise(spec_, random_));
      images.back().write(Mapped(block.get(), GST_MAP_WRITE).data() + (frame * frame_bytes()),
                          Layout::usual(spec_));
    }
    for (gsize frame = 0; frame < kFrames; ++frame) {
      const Buffer part(gst_buffer_copy_region(block.get(), GST_BUFFER_COPY_MEMORY,
                                               frame * frame_bytes(), frame_bytes()));
      gst_buffer_add_parent_buffer_meta(part.get(), block.get());
      EXPECT_EQ(difference(pass(harness, part), reference::flip(images[frame])), "");
    }
    return harness.total_stats().staged / frame_bytes();
  };
  EXPECT_EQ(lap(), kFrames);
  EXPECT_EQ(lap(), kFrames + 1);  // Now it has.
}

TEST_P(Pinning, APoolThatGrowsLateStagesNothing) {
  const Harness harness(with_backend("cudavflip"));
  const Ring ring = make_ring(3, spec_);
  expect_pinned(harness, ring);
  EXPECT_EQ(stream(harness, make_ring(2, spec_), kLaps), 0U);
}

TEST_P(Pinning, FreshFramesAmongARingsSoonStopBeingPinned) {
  const Harness harness(with_backend("cudavflip"));
  const Ring ring = make_ring(3, spec_);
  expect_pinned(harness, ring);
  const int pinnings = pin_calls();
  for (int frame = 0; frame < 10; ++frame) {
    stream(harness, make_ring(1, spec_), 1);
    EXPECT_EQ(stream(harness, ring, 1), 0U);
  }
  EXPECT_LE(pin_calls(), pinnings + 1);
}

TEST_P(Pinning, FramesThatAreOnlyRepeatedSoonStopBeingPinned) {
  const Harness harness(with_backend("cudavflip"));
  harness.set_input(spec_);
  const auto send = [&](int frames) {
    for (int frame = 0; frame < frames; ++frame) {
      stream(harness, make_ring(1, spec_), 3);
    }
    return pin_calls();
  };
  const int pinnings = send(3);
  EXPECT_EQ(send(20), pinnings);
}

using OwnPool = GstVideoBufferPool;
using OwnPoolClass = GstVideoBufferPoolClass;
G_DEFINE_TYPE(OwnPool, own_pool, GST_TYPE_VIDEO_BUFFER_POOL)
void own_pool_class_init(GstVideoBufferPoolClass* /*klass*/) {}
void own_pool_init(GstVideoBufferPool* /*self*/) {}

TEST_P(Pinning, DownstreamsPool) {
  const auto offer = [](GstPad*, GstPadProbeInfo* info, gpointer) {
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) {
      return GST_PAD_PROBE_OK;
    }
    const ObjectPtr<GstBufferPool> pool(
        GST_BUFFER_POOL(gst_object_ref_sink(g_object_new(own_pool_get_type(), nullptr))));
    gst_query_add_allocation_pool(query, pool.get(), 0, 3, 3);
    return GST_PAD_PROBE_HANDLED;
  };
  const Harness harness(with_backend("cudavflip"));
  gst_pad_add_probe(harness.get()->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, offer, nullptr,
                    nullptr);
  for (const int width : {128, 64, 200}) {
    spec_.width = width;
    const Ring ring = make_ring(3, spec_);
    expect_pinned(harness, ring);
    const Buffer out = harness.pass(Buffer(gst_buffer_ref(ring[0].get())));
    EXPECT_EQ(G_OBJECT_TYPE(out->pool), own_pool_get_type());
  }
  harness.set("cudavflip", "pin-input", "false");
  EXPECT_EQ(stream(harness, make_ring(1, spec_), 1), 2 * Layout::usual(spec_).size);
}

TEST_P(Pinning, TheSourceWritesIntoSharedMemory) {
  const ScratchDirectory files;
  Pipeline pipeline(with_backend(
      "cudagradientsrc num-buffers=30 horizontal-speed=1 ! "
      "video/x-raw,format=RGBA,width=64,height=48 ! shmsink wait-for-connection=false sync=false "
      "socket-path=" +
      files.path("socket")));
  const Spec spec{"RGBA", 64, 48};
  on_each_buffer(GST_BASE_SINK_PAD(pipeline.element("shmsink")), [&](Buffer& buffer) {
    const Image expected =
        reference::gradient(spec, {.scroll = static_cast<std::int64_t>(buffer->offset)});
    EXPECT_EQ(difference(read_buffer(buffer.get(), spec), expected), "");
  });
  ASSERT_TRUE(pipeline.play() && pipeline.wait_for_end());  // shmsink posts an error as it stops.
  EXPECT_EQ(pipeline.error_text(), "");
  EXPECT_EQ(pipeline.total_stats().frames, 30U);
  EXPECT_LE(pipeline.total_stats().staged, kLapsToPin * 3 * spec.info().size);
}

TEST_P(Pinning, WhereNothingCanBePinnedEverythingWorks) {
  gpu_calls::refuse_pinning();
  const Harness harness(with_backend("cudavflip ! queue ! cudavflip ! cudavflip"));
  harness.set_input(spec_);
  const ObjectPtr<GstBufferPool> pool = harness.proposed_pool();
  Ring ring = make_ring(2, spec_);
  ring.push_back(acquire(pool.get()));
  EXPECT_EQ(stream(harness, ring, kLaps), 2 * kLaps * ring.size() * frame_bytes());
  EXPECT_LE(gpu_calls::refused_pinnings(), 8);  // Once for each frame, not for each use.
  EXPECT_EQ(gpu_calls::live_pinnings(), 0);
  EXPECT_TRUE(harness.warnings().empty());
  ring.clear();
  gst_buffer_pool_set_active(pool.get(), FALSE);
}

}  // namespace
}  // namespace test::pinning_test
