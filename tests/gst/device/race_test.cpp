// No input is recycled while the GPU reads it. CUDAMemory input is in cuda_memory_test.cpp.
#include "tests/support/race.hpp"

#include "tests/support/backends.hpp"
#include "tests/support/gpu_stalls.hpp"
#include "tests/support/ring.hpp"

namespace test::race_test {
namespace {

class Race : public BackendTest {
 protected:
  int wrong_frames_from_pageable_memory(const std::string& chain) {
    const Harness harness(with_backend(chain));
    harness.set_input(spec_);
    Bytes memory(spec_.info().size);
    return race::count_wrong_frames(spec_, frames_, [&](int frame) {
      draw(memory.data(), frame);
      Buffer out = harness.pass(
          Buffer(gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, memory.data(), memory.size(),
                                             0, memory.size(), nullptr, nullptr)));
      spoil(memory.data());
      return out;
    });
  }

  void draw(std::uint8_t* pixels, int frame) const {
    race::draw(pixels, 4 * spec_.width, spec_, frame);
  }
  /// The top rows, which a vertical flip reads last.
  void spoil(std::uint8_t* pixels) const {
    std::memset(pixels, 0xee, std::size_t{16} * spec_.width);
  }

  GpuStalls stalls_;
  Spec spec_ = on_real_gpu() ? Spec{"RGBA", 1280, 720} : Spec{"RGBA", 64, 48};
  int frames_ = on_real_gpu() ? 2000 : 100;
};
FOR_EACH_DEVICE(Race);

TEST_P(Race, PageableInput) {
  EXPECT_EQ(wrong_frames_from_pageable_memory("cudavflip"), 0);
}

TEST_P(Race, InputThatIsPinnedWhereItLies) {
  // Small rings and ample ones get their buffers back at different moments.
  for (const auto& [chain, buffers] :
       {std::pair{"cudavflip", 2U}, std::pair{"cudavflip", 6U},
        std::pair{"queue ! cudavflip ! cudainvert ! queue ! cudainvert", 6U}}) {
    const ObjectPtr<GstBufferPool> pool = make_fixed_pool(spec_, buffers);
    std::deque<Buffer> with_driver;
    while (with_driver.size() < buffers) {
      with_driver.push_back(acquire(pool.get()));
    }
    const Harness harness(with_backend(chain));
    harness.set_input(spec_);
    const auto produce = [&](int frame) {
      Buffer filled = std::move(with_driver.front());
      with_driver.pop_front();
      draw(Mapped(filled.get(), GST_MAP_WRITE).data(), frame);
      harness.push(std::move(filled));
      with_driver.push_back(acquire(pool.get()));
      spoil(Mapped(with_driver.back().get(), GST_MAP_WRITE).data());
      return harness.pull();
    };
    EXPECT_EQ(race::count_wrong_frames(spec_, frames_ / 2, produce), 0) << chain;
    EXPECT_EQ(harness.total_stats().staged, 2 * buffers * spec_.info().size);
    gst_buffer_pool_set_active(pool.get(), FALSE);
  }
}

TEST_P(Race, InputFromOurOwnElement) {
  EXPECT_EQ(wrong_frames_from_pageable_memory(
                "cudavflip ! video/x-raw ! cudavflip ! video/x-raw ! cudavflip"),
            0);
}

TEST_P(Race, PinnedInput) {
  const Harness harness(with_backend("cudavflip"));
  harness.set_input(spec_);
  const ObjectPtr<GstBufferPool> pool = harness.proposed_pool(1);
  // Through a pointer kept from an earlier mapping, which only the pool can protect.
  std::uint8_t* pixels = Mapped(acquire(pool.get()).get(), GST_MAP_WRITE).data();
  Buffer buffer = acquire(pool.get());
  EXPECT_EQ(race::count_wrong_frames(spec_, frames_,
                                     [&](int frame) {
                                       draw(pixels, frame);
                                       Buffer out = harness.pass(std::move(buffer));
                                       buffer = acquire(pool.get());
                                       spoil(pixels);
                                       return out;
                                     }),
            0);

  // Through a new mapping of a buffer that never goes back to the pool.
  EXPECT_EQ(race::count_wrong_frames(spec_, frames_,
                                     [&](int frame) {
                                       draw(Mapped(buffer.get(), GST_MAP_WRITE).data(), frame);
                                       Buffer out =
                                           harness.pass(Buffer(gst_buffer_ref(buffer.get())));
                                       spoil(Mapped(buffer.get(), GST_MAP_WRITE).data());
                                       return out;
                                     }),
            0);

  // Through a mapping that stays open.
  {
    const Mapped open(buffer.get(), GST_MAP_READWRITE);
    EXPECT_EQ(race::count_wrong_frames(spec_, frames_,
                                       [&](int frame) {
                                         draw(open.data(), frame);
                                         Buffer out =
                                             harness.pass(Buffer(gst_buffer_ref(buffer.get())));
                                         spoil(open.data());
                                         return out;
                                       }),
              0);
  }
  buffer.reset();
  gst_buffer_pool_set_active(pool.get(), FALSE);
}

}  // namespace
}  // namespace test::race_test
