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
  Submission(DeviceQueue& queue, const SharedOperation& operation, const Endpoint& in,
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

    [[nodiscard]] bool downloads() const {
      return path != Path::none && path != Path::device && path != Path::surface;
    }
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
    FencePtr downloaded;
    std::vector<Progress> staged;  ///< Regions that the CPU has yet to copy, as they arrive.
  };

  using Bands = std::span<const Band* const>;

  // The stages, in order.
  void begin_frame();
  Source bind_input();
  Target bind_output();
  [[nodiscard]] std::vector<const Band*> plan_bands(const Source& source, const Target& target,
                                                    Pace pace) const;
  Queued queue_bands(const Source& source, const Target& target, Bands bands);
  Queued queue_whole(const Source& source, const Target& target, Bands bands);
  void unstage(const Target& target, const Queued& queued);
  Receipt hand_over(Source& source, Target& target, Queued queued);

  void bind_upload(Source& source);
  void fetch(const Source& source, const Band& band, ParallelCopy* staging, Queued& queued);
  void launch(const Source& source, const Target& target, Bands bands);
  void send_output(const Target& target, Bands bands, Queued& queued);
  void abandon() noexcept;

  DeviceQueue& queue_;
  Residence& residence_;
  Device& device_;
  Plan& plan_;
  const SharedOperation& operation_;
  const Endpoint& in_;
  const Endpoint& out_;
  cpu::Workers& workers_;
  int threads_;
  StreamHandle kernel_stream_;
};

}  // namespace cudafilters
