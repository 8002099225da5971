#include "tests/support/simulated_device.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "core/steps/decode_jpeg.hpp"
#include "cpu/copy.hpp"
#include "cpu/plan.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/image.hpp"
#include "tests/support/jpeg.hpp"
#include "tests/support/simulated_kernel.hpp"

namespace test {
namespace {

using namespace cudafilters;  // NOLINT(google-build-using-namespace)

struct Queue {
  std::deque<std::function<void()>> work;
  std::size_t done = 0;

  void run_until(std::size_t count) {
    while (done < count) {
      work.front()();
      work.pop_front();
      ++done;
    }
  }
};

struct Mark {
  std::shared_ptr<Queue> queue;
  std::size_t position = 0;

  static Mark at_end_of(const std::shared_ptr<Queue>& queue) {
    return {queue, queue->done + queue->work.size()};
  }
  void operator()() const { queue->run_until(position); }
};

/// Address ranges that are in use.
class Ranges {
 public:
  void add(std::span<const std::uint8_t> range) { sizes_[range.data()] = range.size(); }
  void remove(const std::uint8_t* start) { EXPECT_EQ(sizes_.erase(start), 1U); }

  [[nodiscard]] bool hold(ConstPlane plane, Extent extent) const {
    const auto after = sizes_.upper_bound(plane.data);
    if (after == sizes_.begin()) {
      return false;
    }
    const auto& [start, size] = *std::prev(after);
    return plane.at(extent.row_bytes, extent.rows - 1) <= start + size;
  }

  [[nodiscard]] bool overlap(std::span<const std::uint8_t> range) const {
    const auto after = sizes_.lower_bound(range.data() + range.size());
    return after != sizes_.begin() &&
           std::prev(after)->first + std::prev(after)->second > range.data();
  }

 private:
  std::map<const std::uint8_t*, std::size_t> sizes_;
};

/// One context, shared by every simulated device.
struct Context {
  std::mutex mutex;
  Ranges allocated;
  Ranges pinned;
  std::map<std::uint8_t*, Bytes> memory;
  std::set<std::shared_ptr<Queue>> queues;
} shared;

bool is_writable(std::span<std::uint8_t> bytes) {
  const auto skipped = reinterpret_cast<std::uintptr_t>(bytes.data()) % getpagesize();
  // Before Linux 5.14 there is no such advice, and all pages pass.
  static const bool can_tell = madvise(nullptr, 0, MADV_POPULATE_WRITE) == 0;
  return !can_tell ||
         madvise(bytes.data() - skipped, bytes.size() + skipped, MADV_POPULATE_WRITE) == 0;
}

bool bus_reaches(ConstPlane host, Extent extent) {
  return gpu_calls::pinning_is_refused() || shared.pinned.hold(host, extent);
}

bool is_allocated(const void* memory) {
  return shared.allocated.hold({static_cast<const std::uint8_t*>(memory), 0}, {1, 1});
}

class SimulatedJpegDecoder final : public JpegDecoder {
 public:
  [[nodiscard]] bool used_engine() const override { return false; }

  /// Like nvJPEG, it reads the picture at once, needs all its tables, and writes later.
  std::function<void()> work_for(const Jpeg& jpeg, const Planes& out) {
    EXPECT_FALSE(busy_) << "a picture was launched before the last had ended";
    const Bytes bytes(jpeg.bytes.begin(), jpeg.bytes.end());
    auto components = find_marker(bytes, 0xc4) < bytes.size() ? decode_jpeg(bytes) : std::nullopt;
    if (!components) {
      throw DamagedJpeg("The JPEG is damaged");
    }
    busy_ = true;
    return [this, decoded = std::move(*components), out] {
      busy_ = false;
      for (auto plane = out.begin(); const Component& component : decoded) {
        const Bytes samples(component.words.begin(), component.words.end());
        const Extent extent{component.width, component.height};
        ASSERT_TRUE(shared.allocated.hold(*plane, extent));
        cpu::copy_rows({samples.data(), component.width}, *plane++, extent);
      }
    };
  }

 private:
  bool busy_ = false;
};

class SimulatedDevice final : public Device {
 public:
  explicit SimulatedDevice(void* context = &shared) : context_(context) {}

  [[nodiscard]] void* context() const override { return context_; }
  [[nodiscard]] int index() const override { return 0; }
  [[nodiscard]] std::string name() const override { return "simulated"; }

  Plane allocate(Extent extent) override {
    const auto lock = enter("cudaMallocPitch");
    const Extent pitched{round_up(extent.row_bytes, 512), extent.rows};
    Bytes bytes(pitched.bytes(), 0xcd);
    const Plane plane{bytes.data(), pitched.row_bytes};
    shared.allocated.add(bytes);
    shared.memory[plane.data] = std::move(bytes);
    return plane;
  }

  void free(std::uint8_t* memory) noexcept override {
    const auto lock = enter_to_release("cudaFree");
    shared.allocated.remove(memory);
    shared.memory.erase(memory);
  }

  bool pin(std::span<std::uint8_t> pages) override {
    const auto lock = enter("cudaHostRegister");
    if (gpu_calls::pinning_is_refused() || shared.pinned.overlap(pages) || !is_writable(pages)) {
      gpu_calls::note_refused_pinning();
      return false;
    }
    shared.pinned.add(pages);
    return true;
  }

  void unpin(std::uint8_t* pages) noexcept override {
    const auto lock = enter_to_release("cudaHostUnregister");
    EXPECT_TRUE(is_writable({pages, 1})) << "pages were freed while they were pinned";
    shared.pinned.remove(pages);
  }

  std::unique_ptr<LatePinning> unpin_later(std::uint8_t* pages) override {
    struct Late final : LatePinning {
      std::uint8_t* pages = nullptr;
      ~Late() override { SimulatedDevice().unpin(pages); }
      [[nodiscard]] bool lasts() const override { return true; }
    };
    auto late = std::make_unique<Late>();
    late->pages = pages;
    return late;
  }

  StreamHandle create_stream() override {
    const auto lock = enter("cudaStreamCreateWithFlags");
    const auto made = shared.queues.insert(std::make_shared<Queue>()).first;
    return reinterpret_cast<StreamHandle>(new std::shared_ptr(*made));
  }

  void destroy_stream(StreamHandle stream) noexcept override {
    const auto lock = enter_to_release("cudaStreamDestroy");
    run_all(stream);
    shared.queues.erase(queue(stream));
    delete &queue(stream);
  }

  void finish_stream(StreamHandle stream) override {
    // As on a GPU, work whose wait fails is over.
    const std::scoped_lock lock(shared.mutex);
    run_all(stream);
    check("cudaStreamSynchronize");
  }

  EventHandle create_event() override {
    const auto lock = enter("cudaEventCreateWithFlags");
    return reinterpret_cast<EventHandle>(new Mark);
  }

  void destroy_event(EventHandle event) noexcept override {
    const auto lock = enter_to_release("cudaEventDestroy");
    delete &mark(event);
  }

  bool event_reached(EventHandle event) override {
    const auto lock = enter("cudaEventQuery");
    return mark(event).queue->done >= mark(event).position;
  }

  void finish_event(EventHandle event, Timer::TimePoint /*recorded*/, Waiter& /*waiter*/) override {
    const std::scoped_lock lock(shared.mutex);
    mark(event).queue->run_until(mark(event).position);
    check("cudaEventQuery", 1);
  }

  void record(EventHandle event, StreamHandle stream) override {
    const auto lock = enter("cudaEventRecord");
    mark(event) = Mark::at_end_of(stream == every_stream() ? join_all_queues() : queue(stream));
  }

  void await(EventHandle event, StreamHandle stream) override {
    const auto lock = enter("cudaStreamWaitEvent");
    queue(stream)->work.emplace_back(mark(event));
  }

  void upload(ConstPlane from, Plane to, Extent extent, StreamHandle stream) override {
    const auto lock = enter("cudaMemcpy2DAsync", 1);
    queue(stream)->work.emplace_back([=] {
      ASSERT_TRUE(bus_reaches(from, extent) && shared.allocated.hold(to, extent));
      cpu::copy_rows(from, to, extent);
    });
  }

  void download(ConstPlane from, Plane to, Extent extent, StreamHandle stream) override {
    const auto lock = enter("cudaMemcpy2DAsync", 2);
    queue(stream)->work.emplace_back([=] {
      ASSERT_TRUE(shared.allocated.hold(from, extent) && bus_reaches(to, extent));
      cpu::copy_rows(from, to, extent);
    });
  }

  void copy(std::span<const std::uint8_t> from, std::uint8_t* to, StreamHandle stream) override {
    const auto lock = enter("cudaMemcpyAsync");
    queue(stream)->work.emplace_back([=] { std::ranges::copy(from, to); });
  }

  void clear(std::span<std::uint8_t> memory, StreamHandle stream) override {
    const auto lock = enter("cudaMemsetAsync");
    queue(stream)->work.emplace_back([=] { std::ranges::fill(memory, 0); });
  }

  void launch(std::span<const Task> tasks, StreamHandle stream) override {
    const auto lock = enter("cudaLaunchKernel");
    for (const Task& task : tasks) {
      if (const auto* call = task.step->as<UserCall>()) {
        queue(stream)->work.emplace_back(SimulatedKernel::work_for(*call, task));
        continue;
      }
      if (const auto* step = task.step->as<DecodeJpeg>()) {
        auto& decoder = static_cast<SimulatedJpegDecoder&>(*step->decoder);
        queue(stream)->work.emplace_back(decoder.work_for(step->jpeg, task.out));
        continue;
      }
      queue(stream)->work.emplace_back([later = task, step = *task.step]() mutable {
        later.step = &step;
        ASSERT_TRUE(is_allocated(later.out[0].data));
        for (const void* memory :
             {later.workspace.tables, static_cast<const void*>(later.workspace.scratch)}) {
          ASSERT_TRUE(memory == nullptr || is_allocated(memory));
        }
        for (const ConstPlanes& input : later.in) {
          ASSERT_TRUE(input[0].data == nullptr || is_allocated(input[0].data));
        }
        cpu::run(later);
      });
    }
  }

  [[nodiscard]] std::size_t scratch_floats(const AnyStep& step) const override {
    return step.as<UserCall>() != nullptr ? kMaxUserResults : cpu::scratch_floats_for(step);
  }

  std::shared_ptr<const UserKernel> build(const UserFunction& function, const UserShape& /*shape*/,
                                          std::stop_token stop) override {
    if (function.text.find("pixel") == std::string::npos) {
      throw Error(Error::Kind::bad_setting, function.name + ": there is no function called pixel");
    }
    if (function.text.find("endless") != std::string::npos) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any().wait(lock, stop, [] { return false; });
      return nullptr;
    }
    check("cuModuleLoadData");
    return std::make_shared<SimulatedKernel>(function.text);
  }

  std::shared_ptr<JpegDecoder> open_jpeg_decoder() override {
    check("nvjpegCreateEx");
    return std::make_shared<SimulatedJpegDecoder>();
  }

 private:
  static std::shared_ptr<Queue>& queue(StreamHandle stream) {
    return *reinterpret_cast<std::shared_ptr<Queue>*>(stream);
  }
  static Mark& mark(EventHandle event) { return *reinterpret_cast<Mark*>(event); }
  static void run_all(StreamHandle stream) {
    queue(stream)->run_until(queue(stream)->done + queue(stream)->work.size());
  }

  static std::shared_ptr<Queue> join_all_queues() {
    auto joined = std::make_shared<Queue>();
    for (const std::shared_ptr<Queue>& each : shared.queues) {
      joined->work.emplace_back(Mark::at_end_of(each));
    }
    return joined;
  }

  static Error failure(const char* call) {
    return {Error::Kind::gpu_failure, std::string(call) + " failed: simulated"};
  }
  static void check(const char* call, int place = 0) {
    if (gpu_calls::intercept(call, place)) {
      throw failure(call);
    }
  }
  static std::unique_lock<std::mutex> enter(const char* call, int place = 0) {
    check(call, place);
    return std::unique_lock(shared.mutex);
  }
  std::unique_lock<std::mutex> enter_to_release(const char* call) {
    if (gpu_calls::intercept(call, 0)) {
      report(failure(call));
    }
    return std::unique_lock(shared.mutex);
  }

  void* context_;
};

}  // namespace

std::shared_ptr<Device> simulated_device() {
  return std::make_shared<SimulatedDevice>();
}

std::shared_ptr<Device> simulated_device_in_another_context() {
  static char context = 0;
  return std::make_shared<SimulatedDevice>(&context);
}

}  // namespace test
