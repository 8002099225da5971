#include "transfer/frame_store.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace test::frame_store_test {
namespace {

using cudafilters::Frame;

TEST(FrameStores, KeepNoMoreIdleFramesThanABudget) {
  constexpr std::size_t kMebibyte = 1 << 20;
  for (const auto& [size, kept] : {std::pair{std::size_t{100}, 256}, std::pair{4 * kMebibyte, 64},
                                   std::pair{12 * kMebibyte, 24}}) {
    cudafilters::FrameStore store;
    store.start_recycling();
    std::vector<std::shared_ptr<Frame>> frames(kept + 3);
    std::ranges::generate(frames, [&, bytes = size] { return store.take(bytes); });
    const std::vector<std::weak_ptr<Frame>> watched(frames.begin(), frames.end());
    for (std::shared_ptr<Frame>& frame : frames) {
      store.give_back(std::move(frame));
    }
    EXPECT_EQ(std::ranges::count_if(watched, &std::weak_ptr<Frame>::expired), 3) << size;
  }
}

}  // namespace
}  // namespace test::frame_store_test
