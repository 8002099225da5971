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
/// A small frame that comes after a rest goes whole, on one stream.
class DeviceQueue::Submission {
 public:
  Submission(DeviceQueue& queue, const Operation& operation, const Endpoint& in,
             const Endpoint& out, cpu::Workers& workers, int threads);

  Receipt run(Pace pace);

 private:
  /// How the input reaches the kernel.
  struct Source {
    Path path = Path::none;
    std::optional<Frame::Lease> lease;
    Planes on_device{};
    std::span<const Progress> arriving;  ///< Empty if the surface is complete.
    UploadSlot* slot = nullptr;          ///< Set if it is uploaded, and then:
    ConstPlanes upload_from{};

    /// The last of `arriving` that the band reads, or -1.
    [[nodiscard]] int last_needed_by(const Band& band) const;
  };

  /// Where the kernel writes, and where that goes.
  struct Target {
    Path path = Path::none;
    std::optional<Frame::Lease> lease;
    Planes on_device{};
    Planes download_to{};

    [[nodiscard]] bool downloads() const { return path != Path::device && path != Path::surface; }
  };

  static bool uses_bus(const Source& source, const Target& target) {
    return source.slot != nullptr || target.downloads();
  }

  /// The fences of what has been queued. Each is null if there was no such work.
  struct Queued {
    StreamHandle upload_stream = nullptr;
    FencePtr uploaded;
    FencePtr computed;
    std::vector<Progress> written;
    std::vector<FencePtr> downloaded;  ///< One a band if staged, or else the last alone.
  };

  // The stages, in order.
  void bind_workspace();
  Source bind_input();
  Target bind_output();
  [[nodiscard]] std::vector<Band> plan_bands(const Source& source, const Target& target,
                                             Pace pace) const;
  Queued queue_bands(const Source& source, const Target& target, std::span<const Band> bands);
  Queued queue_whole(const Source& source, const Target& target, std::span<const Band> bands);
  void unstage(const Target& target, std::span<const Band> bands, const Queued& queued);
  Receipt hand_over(Source& source, Target& target, Queued queued);

  void bind_user_memory();
  void bind_upload(Source& source);
  void launch(const Source& source, const Target& target, std::span<const Band> bands);
  void follow_launch(const Target& target, std::span<const Band> bands, Queued& queued);
  void abandon() noexcept;

  DeviceQueue& queue_;
  Residence& residence_;
  Device& device_;
  const Operation& operation_;
  const Endpoint& in_;
  const Endpoint& out_;
  cpu::Workers& workers_;
  int threads_;
  StreamHandle kernel_stream_;
  const UserCall* user_call_;  // Null for any other operation.
};

}  // namespace cudafilters
