#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "core/plan/bands.hpp"
#include "transfer/device.hpp"
#include "transfer/fence.hpp"

namespace cudafilters {

class Frame;

/// Bytes that crossed the bus for one element.
struct Traffic {
  std::atomic<std::uint64_t> uploaded = 0;
  std::atomic<std::uint64_t> downloaded = 0;
};

/// What one element holds on a device: a stream each for uploads, kernels and downloads, and the
/// frames that are resident, that is, allowed pinned pages and a surface.
class Residence {
 public:
  // The budget for resident frames: whichever of the first two is more, and never past the third.
  static constexpr std::size_t kBudgetFrames = 24;
  static constexpr std::size_t kBudgetBytes = std::size_t{256} << 20;
  static constexpr std::size_t kCeilingBytes = std::size_t{4} << 30;

  Residence(std::shared_ptr<Device> device, std::shared_ptr<Traffic> traffic);

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] const std::shared_ptr<Device>& shared_device() const { return device_; }
  [[nodiscard]] StreamHandle upload_stream() const { return upload_.get(); }
  [[nodiscard]] StreamHandle kernel_stream() const { return kernel_.get(); }
  [[nodiscard]] StreamHandle download_stream() const { return download_.get(); }

  [[nodiscard]] FencePtr fence(StreamHandle stream) const;
  void upload(const Region& region, const ConstPlanes& from, const Planes& to) const;
  void download(const Region& region, const ConstPlanes& from, const Planes& to) const;

  /// Counts a frame as resident if the budget allows.
  bool admit(const std::shared_ptr<Frame>& frame, std::size_t cost);
  void forget(const Frame* frame) noexcept;

  /// Makes every frame plain host memory and releases all that is on the device. Frames and their
  /// stores may keep the residence itself for longer, but it then refers to no context.
  void close() noexcept;

 private:
  struct Resident {
    std::weak_ptr<Frame> frame;
    std::size_t cost;
  };

  std::shared_ptr<Device> device_;
  std::shared_ptr<Traffic> traffic_;
  std::shared_ptr<EventPool> events_;
  Stream upload_;
  Stream kernel_;
  Stream download_;

  std::mutex mutex_;  // Guards all below. Taken after a frame's lock, never before.
  std::condition_variable frame_left_;
  std::map<const Frame*, Resident> residents_;
  std::size_t bytes_in_budget_ = 0;
  bool closed_ = false;
};

}  // namespace cudafilters
