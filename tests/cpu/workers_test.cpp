#include "cpu/workers.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <future>
#include <latch>
#include <list>

#include "tests/support/backends.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/reference.hpp"

namespace test::workers_test {
namespace {

using cudafilters::cpu::Workers;

int core_count() {
  return cudafilters::cpu::thread_count(G_MAXINT);
}

int worker_threads() {
  int count = 0;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(thread.path() / "comm") >> name;
    count += name == "cudafilters" ? 1 : 0;
  }
  return count;
}

TEST(WorkerThreads, EachTaskRunsOnceWhileManyCallersShareThem) {
  Workers workers;
  const auto call = [&](int seed) {
    Random random(seed);
    for (int batch = 0; batch < 100; ++batch) {
      std::vector<int> runs(pick(random, 0, 40));
      const int count = static_cast<int>(runs.size());
      const int first = pick(random, 0, count);
      {
        Workers::Batch tasks(workers, pick(random, 1, 8), count, [&](int task) { ++runs[task]; });
        tasks.wait_for(first);
        EXPECT_EQ(std::count(runs.begin(), runs.begin() + first, 1), first);
      }
      EXPECT_EQ(std::ranges::count(runs, 1), count);
    }
  };
  std::list<std::jthread> callers;
  for (int caller = 0; caller < 6; ++caller) {
    callers.emplace_back(call, caller);
  }
}

TEST(WorkerThreads, ABatchGetsNoMoreThanItsShare) {
  Workers workers;
  Workers::Batch(workers, 64, 64, [](int) {}).wait_for(64);  // Starts all that there can be.
  for (const int share : {1, 2}) {
    std::atomic<int> running = 0;
    Workers::Batch(workers, share, 200, [&](int) {
      EXPECT_LE(++running, share);
      std::this_thread::sleep_for(std::chrono::microseconds(50));
      --running;
    }).wait_for(200);
  }
}

TEST(WorkerThreads, ABatchThatHasThemAllStallsNoOther) {
  Workers workers;
  std::latch all_are_busy(core_count());
  std::latch other_is_done(1);
  const Workers::Batch large(workers, core_count() + 1, core_count() + 1, [&](int task) {
    all_are_busy.count_down(task < core_count() ? 1 : 0);
    other_is_done.wait();
  });
  all_are_busy.wait();
  int done = 0;
  Workers::Batch(workers, 4, 10, [&](int) { ++done; }).wait_for(10);
  other_is_done.count_down();
  EXPECT_EQ(done, 10);
}

using ManyPipelines = BackendTest;
FOR_EACH_BACKEND(ManyPipelines);

TEST_P(ManyPipelines, ShareOneSetOfThreadsThatEndsWithTheLast) {
  Random random(3);
  const Image in = Image::noise({"GRAY8", 2048, 1024}, random);
  const Buffer expected = make_buffer(reference::flip(in));
  const Mapped expected_bytes(expected.get(), GST_MAP_READ);
  const Buffer input = make_buffer(in);
  std::list<Harness> harnesses;
  std::vector<std::future<Buffer>> outputs;
  for (int pipeline = 0; pipeline < 64; ++pipeline) {
    const Harness& harness = harnesses.emplace_back(with_backend("cudavflip"));
    harness.set_input(in.spec);
    outputs.push_back(std::async(
        std::launch::async, [&] { return harness.pass(Buffer(gst_buffer_ref(input.get()))); }));
  }
  for (std::future<Buffer>& output : outputs) {
    EXPECT_EQ(gst_buffer_memcmp(output.get().get(), 0, expected_bytes.data(), in.spec.info().size),
              0);
  }
  EXPECT_EQ(worker_threads() > 0, core_count() > 1);
  EXPECT_LE(worker_threads(), core_count());
  const std::weak_ptr<Workers> workers = Workers::shared();
  harnesses.clear();
  EXPECT_TRUE(workers.expired());
}

}  // namespace
}  // namespace test::workers_test
