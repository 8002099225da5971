#pragma once

#include <gst/gst.h>

#include <atomic>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <span>
#include <string>

#include "core/plan/operation.hpp"
#include "cpu/plan.hpp"
#include "cpu/workers.hpp"
#include "gst/caps/caps.hpp"
#include "gst/caps/video_stream.hpp"
#include "gst/common/backend_choice.hpp"
#include "gst/common/reporter.hpp"
#include "gst/device/allocation.hpp"
#include "gst/device/gpu_access.hpp"
#include "gst/device/held_input.hpp"
#include "gst/device/in_place_pins.hpp"
#include "transfer/device_queue.hpp"

namespace cudafilters {

/// What the common properties set and show.
struct BackendState {
  std::atomic<WantedBackend> wanted = WantedBackend::automatic;
  std::atomic<ActiveBackend> active = ActiveBackend::none;
  std::atomic<int> device_id = -1;
  std::atomic<unsigned> thread_limit = 0;
  std::atomic<bool> pins_input = true;
  std::atomic<std::uint64_t> frames = 0;
  const std::shared_ptr<Traffic> traffic = std::make_shared<Traffic>();

  [[nodiscard]] Owned<GstStructure> stats() const;
};

/// What the elements share: the choice of backend, and running an operation on buffers. The state
/// and queries are for any thread. The rest is for the streaming thread, or for start and stop,
/// when there is none.
class Backend {
 public:
  explicit Backend(GstElement* element);

  [[nodiscard]] GstElement* element() const { return element_; }
  [[nodiscard]] BackendState& state() { return state_; }
  [[nodiscard]] Reporter& reporter() { return reporter_; }
  [[nodiscard]] const Reporter& reporter() const { return reporter_; }

  /// The boundary between C and C++, for each of an element's methods. Returns what `function`
  /// does. If that throws, posts an ERROR and returns `on_failure`.
  template <class Result, std::invocable Function>
  Result guard(Result on_failure, const Function& function,
               std::source_location here = std::source_location::current()) noexcept {
    const cuda::RelaxedCapture relaxed;  // For the CUDA calls that GStreamer makes on our behalf.
    Result result = on_failure;
    reporter_.guard([&] { result = function(); }, here);
    return result;
  }

  /// The same for a function with no result. Says whether it returned.
  template <std::invocable Function>
  bool guard(const Function& function,
             std::source_location here = std::source_location::current()) noexcept {
    const cuda::RelaxedCapture relaxed;
    return reporter_.guard(function, here);
  }

  /// With `needs_gpu`, `backend=auto` does not fall back to the CPU.
  void start(bool needs_gpu);
  /// Waits for the GPU, saves the frames that are still out, and posts what went wrong.
  void stop() noexcept;
  /// For the change to NULL, when the neighbours have stopped too.
  void shut_down() noexcept { pins_.unpin_leftovers(); }
  /// Waits for the GPU, and throws if its work failed.
  void finish();

  /// Null on the CPU backend.
  [[nodiscard]] const std::shared_ptr<Device>& device() const { return device_; }
  /// Another use of that device's GPU, in its primary context.
  [[nodiscard]] std::shared_ptr<Device> open_primary_context() {
    return gpu_->open_primary(device_->index());
  }
  [[nodiscard]] const std::shared_ptr<Traffic>& traffic() const { return state_.traffic; }
  /// Why there is no device.
  [[nodiscard]] const std::string& no_device_reason() const { return no_device_reason_; }

  [[nodiscard]] Readiness readiness() const;
  bool answer_context_query(GstQuery* query);
  /// Moves to the context of an input on a GPU. True if it moved, and so needs new pools.
  /// History images stay behind, and `before_leaving` is the last chance to use them.
  bool follow_context(GstBuffer* input, const std::function<void()>& before_leaving = [] {});

  void decide_allocation(GstQuery* query);
  void propose_allocation(GstQuery* query, GstPad* sink_pad);
  /// Frees the idle frames that were kept for the next allocation query.
  void forget_allocation() { allocation_ = {}; }
  /// Throws the reason why the pool gave no buffer.
  [[noreturn]] void explain_missing_output(GstBufferPool* pool, const VideoStream& stream);

  struct Video {
    GstBuffer* buffer;
    const VideoStream& stream;
  };
  /// The result is best kept until the output has been pushed, when the kernel has likely ended.
  HeldInput run(const SharedOperation& operation, const std::optional<Video>& in, const Video& out);
  /// The same for output that is no buffer: on our device, or for the CPU backend in host memory.
  /// An operation with no output at all does not count as a frame.
  HeldInput run_into(const SharedOperation& operation, const Video& in, const Endpoint& out);
  /// Waits until the input has been read, and throws if that work failed. Then pins what is due.
  void release(HeldInput input);
  /// Waits for the results of the last operation that had any, or of one that is fewer than
  /// `kResultsKept` before it. They last until the next is run.
  [[nodiscard]] std::span<const std::uint8_t> results(int age = 0) const {
    return queue_ ? queue_->results(age) : cpu_plan_.results(age);
  }
  void count_frame();

 private:
  void open_gpu(bool needs_gpu);
  void use_queue();
  /// `input` and `output` are the buffers of the endpoints, as far as those have any.
  HeldInput submit(const SharedOperation& operation, GstBuffer* input, const Endpoint& source,
                   GstBuffer* output, const Endpoint& target);
  void set_active(ActiveBackend backend);
  void log(Route route);
  [[nodiscard]] std::shared_ptr<Residence> residence() const;

  GstElement* element_;
  Reporter reporter_;
  const std::unique_ptr<GpuAccess> gpu_;
  BackendState state_;

  int started_device_id_ = -1;
  std::string no_device_reason_;
  Reporter::StandingWarning no_gpu_warning_;
  std::shared_ptr<cpu::Workers> workers_;
  cpu::Plan cpu_plan_;
  std::shared_ptr<Device> device_;
  std::unique_ptr<DeviceQueue> queue_;
  InPlacePins pins_;
  Allocation allocation_;
  bool reader_waited_ = false;  // For the last CUDA output, before its push returned.
  bool output_stays_on_device_ = false;
  Route route_;
};

}  // namespace cudafilters
