#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <memory>
#include <optional>
#include <span>

#include "core/plan/operation.hpp"
#include "cpu/workers.hpp"
#include "transfer/endpoint.hpp"
#include "transfer/input_read.hpp"
#include "transfer/plan.hpp"
#include "transfer/residence.hpp"
#include "transfer/staging.hpp"
#include "transfer/surface.hpp"

namespace cudafilters {

/// What became of one frame.
struct Receipt {
  Route route;
  std::optional<InputRead> input_read;  ///< Set if the input is on the device, or pinned in place.
};

/// Runs one element's operations on a device, and brings the pixels there and back.
/// One thread at a time uses it. After a failure, every call throws that failure again.
class DeviceQueue {
 public:
  /// Lets tests, which link this code in, take two frames at each pace whatever the clock says.
  static inline std::atomic<bool> alternates_pace = false;

  DeviceQueue(std::shared_ptr<Device> device, std::shared_ptr<Traffic> traffic);
  DeviceQueue(const DeviceQueue&) = delete;
  DeviceQueue& operator=(const DeviceQueue&) = delete;
  /// Waits for the GPU and downloads the frames that are still out. Failures are reported to the
  /// device.
  ~DeviceQueue();

  [[nodiscard]] const std::shared_ptr<Residence>& residence() const { return residence_; }

  /// May return with work in flight, but only on memory that keeps its own users waiting: a Frame,
  /// or device output with a stream. The input may be let go at once, unless the receipt
  /// has an `input_read`, which must be over before the next call.
  Receipt run(const SharedOperation& operation, const Endpoint& in, const Endpoint& out,
              cpu::Workers& workers, int threads);

  /// Waits for all work, and throws if any failed.
  void finish();

  /// As in Plan. They last until the next call to `run`.
  [[nodiscard]] std::span<const std::uint8_t> results(int age = 0) const {
    return plan_->results(age);
  }

 private:
  class Submission;

  struct UploadSlot {
    Surface surface;
    FencePtr read;
  };
  struct InFlight {
    FencePtr done;
    StreamHandle stream;        ///< Of its kernels. It may be gone, so this is only for comparing.
    SharedOperation operation;  ///< Its steps may own the code that runs.
  };

  Pace next_pace();
  void end_all_work() noexcept;
  void retire();

  std::shared_ptr<Residence> residence_;
  // Two, so that one frame's upload need not wait for the last one's kernels.
  std::array<UploadSlot, 2> upload_slots_;
  StagingPages upload_pages_;
  FencePtr upload_pages_read_;
  // For output that is not one of our resident frames.
  Surface spill_surface_;
  StagingPages download_pages_;
  std::unique_ptr<Plan> plan_ = std::make_unique<Plan>(*residence_);
  std::deque<InFlight> in_flight_;
  Timer::TimePoint last_return_;
  unsigned frames_ = 0;
};

}  // namespace cudafilters
