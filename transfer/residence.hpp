#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "core/plan/bands.hpp"
#include "transfer/budget.hpp"
#include "transfer/device.hpp"
#include "transfer/dozer.hpp"
#include "transfer/fence.hpp"

namespace cudafilters {

class Frame;

/// Bytes that crossed the bus for one element.
struct Traffic {
  std::atomic<std::uint64_t> uploaded = 0;
  std::atomic<std::uint64_t> downloaded = 0;
  std::atomic<std::uint64_t> staged = 0;  ///< Of both, those that the CPU copied on the way.
};

/// What one element holds on a device: a stream each for uploads, kernels and downloads, and the
/// frames that are resident, that is, allowed pinned pages and a surface.
class Residence {
 public:
  Residence(std::shared_ptr<Device> device, std::shared_ptr<Traffic> traffic);

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] const std::shared_ptr<Device>& shared_device() const { return device_; }
  [[nodiscard]] StreamHandle upload_stream() const { return upload_.get(); }
  [[nodiscard]] StreamHandle kernel_stream() const { return kernel_.get(); }
  [[nodiscard]] StreamHandle download_stream() const { return download_.get(); }

  [[nodiscard]] Budget& budget() const { return *budget_; }

  [[nodiscard]] FencePtr fence(StreamHandle stream) const;
  /// One whose wait takes less CPU time, and ends later.
  [[nodiscard]] FencePtr dozing_fence(StreamHandle stream) const;
  /// `staged` says that the CPU copies these bytes too, in our code or in the driver's.
  void upload(const Region& region, const ConstPlanes& from, const Planes& to, bool staged,
              StreamHandle stream) const;
  void download(const Region& region, const ConstPlanes& from, const Planes& to, bool staged,
                StreamHandle stream) const;

  /// Counts a frame as resident if the budget allows.
  bool admit(const std::shared_ptr<Frame>& frame, std::size_t cost);
  void forget(const Frame* frame) noexcept;

  /// Makes every frame plain host memory and releases all that is on the device. Frames and their
  /// stores may keep the residence itself for longer, but it then refers to no context.
  void close() noexcept;

 private:
  struct Resident {
    std::weak_ptr<Frame> frame;
    Budget::Share share;
  };

  std::shared_ptr<Device> device_;
  std::shared_ptr<Traffic> traffic_;
  std::shared_ptr<EventPool> events_;
  Stream upload_;
  Stream kernel_;
  Stream download_;
  std::shared_ptr<Pacer> upload_pacer_ = std::make_shared<Pacer>();
  std::shared_ptr<Pacer> kernel_pacer_ = std::make_shared<Pacer>();
  std::shared_ptr<Pacer> download_pacer_ = std::make_shared<Pacer>();
  std::shared_ptr<Dozer> dozer_ = std::make_shared<Dozer>();
  std::shared_ptr<Budget> budget_ = std::make_shared<Budget>();

  std::mutex mutex_;  // Guards all below. Taken after a frame's lock, never before.
  std::condition_variable frame_left_;
  std::map<const Frame*, Resident> residents_;
  bool closed_ = false;
};

}  // namespace cudafilters
