#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/plan/bands.hpp"
#include "transfer/device_queue.hpp"
#include "transfer/frame.hpp"

namespace cudafilters {

/// Queues the work for one frame. For each band, the upload, the kernel and the download go on
/// three streams with fences between, so that different bands use the bus both ways at once.
class DeviceQueue::Submission {
 public:
  Submission(DeviceQueue& queue, const Operation& operation, const Endpoint& in,
             const Endpoint& out, cpu::Workers& workers, int threads);

  Route run();

 private:
  void bind_input();
  void bind_upload();
  void bind_output();
  void plan_bands();
  void queue_bands();
  void feed(const Band& band);
  void launch(std::span<const Band> bands);
  void unstage();
  void hand_over();
  void abandon() noexcept;

  [[nodiscard]] bool uploads() const;
  [[nodiscard]] bool downloads() const;
  [[nodiscard]] int last_progress_needed(const Band& band) const;

  DeviceQueue& queue_;
  Residence& residence_;
  Device& device_;
  const Operation& operation_;
  const Endpoint& in_;
  const Endpoint& out_;
  cpu::Workers& workers_;
  int threads_;

  Route route_;
  StreamHandle kernel_stream_;
  std::optional<Frame::Lease> in_lease_;
  std::optional<Frame::Lease> out_lease_;
  UploadSlot* upload_slot_ = nullptr;

  // The pixels' way, in order.
  ConstPlanes upload_from_{};
  Planes kernel_in_{};
  Planes kernel_out_{};
  Planes download_to_{};

  std::vector<Band> bands_;
  std::optional<ParallelCopy> staging_;
  std::span<const Progress> in_progress_;  // Empty if the input surface is complete.
  int in_progress_awaited_ = -1;
  std::vector<Progress> out_progress_;
  FencePtr uploaded_;
  FencePtr computed_;
  std::vector<FencePtr> downloaded_;  // One a band if staged, or else the last alone.
};

}  // namespace cudafilters
