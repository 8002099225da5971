#include "transfer/device_queue.hpp"

#include <chrono>
#include <utility>

#include "transfer/submission.hpp"

namespace cudafilters {
namespace {

/// One frame downloading and one uploading, while a third is being queued, keep the bus full.
constexpr std::size_t kMaxFramesInFlight = 2;
/// Longer than the largest usual frame is on the bus, and shorter than a fast camera's gaps.
constexpr std::chrono::milliseconds kRest{5};

}  // namespace

DeviceQueue::DeviceQueue(std::shared_ptr<Device> device, std::shared_ptr<Traffic> traffic)
    : residence_(std::make_shared<Residence>(std::move(device), std::move(traffic))) {}

DeviceQueue::~DeviceQueue() {
  end_all_work();
  upload_slots_ = {};
  upload_pages_.release();
  upload_pages_read_.reset();
  spill_surface_ = {};
  download_pages_.release();
  plan_.reset();
  residence_->close();
}

Receipt DeviceQueue::run(const SharedOperation& operation, const Endpoint& in, const Endpoint& out,
                         cpu::Workers& workers, int threads) {
  residence_->device().throw_if_failed();
  Receipt receipt = Submission(*this, operation, in, out, workers, threads).run(next_pace());
  try {
    retire();  // Afterwards, when the GPU has something to do meanwhile.
  } catch (const Error&) {
    if (receipt.input_read) {
      receipt.input_read->wait_quietly();  // With no receipt, the caller lets go of the input.
    }
    throw;
  }
  last_return_ = Timer::real().now();
  return receipt;
}

Pace DeviceQueue::next_pace() {
  const bool rested =
      alternates_pace ? frames_++ % 4 >= 2 : Timer::real().now() - last_return_ > kRest;
  return rested ? Pace::rested : Pace::busy;
}

void DeviceQueue::finish() {
  end_all_work();
  residence_->device().throw_if_failed();
}

void DeviceQueue::end_all_work() noexcept {
  for (const InFlight& frame : in_flight_) {
    frame.done->wait_quietly();
  }
  in_flight_.clear();
  // A kernel that only its reader waited for may have faulted, which shows on every stream.
  residence_->device().drain(residence_->kernel_stream());
}

void DeviceQueue::retire() {
  // The newest frame has only just been queued, so asking after it would be time lost.
  while (in_flight_.size() > 1 &&
         (in_flight_.size() > kMaxFramesInFlight || in_flight_.front().done->reached())) {
    in_flight_.front().done->wait();
    in_flight_.pop_front();
  }
}

}  // namespace cudafilters
