#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/plan/bands.hpp"
#include "transfer/fence.hpp"
#include "transfer/host_pages.hpp"
#include "transfer/residence.hpp"
#include "transfer/surface.hpp"

namespace cudafilters {

/// A region of a surface, and when it will have been written.
struct Progress {
  Region region;
  FencePtr written;
};

/// Host pages, paired with a device surface while the frame is resident in a residence. It knows
/// which side is current and what queued work still uses each, so any thread may use it any time.
class Frame : public std::enable_shared_from_this<Frame> {
 public:
  class Lease;

  /// Plain host memory, until a residence takes it in. With `made_for_upload`, the first element
  /// that uploads it does; otherwise it has to come a second time.
  Frame(std::size_t size, bool made_for_upload) : pages_(size), upload_expected_(made_for_upload) {}
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame();

  [[nodiscard]] std::span<std::uint8_t> host() const { return pages_.bytes(); }
  /// Whether the last residence that it asked for had no room.
  [[nodiscard]] bool was_turned_away() const;
  /// That of its residence, or null.
  [[nodiscard]] const void* context() const;

  /// Makes the host pages current. Writing also waits for the GPU to stop reading them, and makes
  /// the surface stale. Throws if the work that was to make the frame failed.
  void begin_cpu_access(bool write);
  void end_cpu_access(bool write) noexcept;

  /// Says that nobody wants the pixels any more, so they need never be downloaded.
  void discard() noexcept;
  /// Discards, and waits for all queued work on the frame, before it is handed out again.
  void settle() noexcept;
  /// Saves the pixels to the host pages, and lets go of the device. If the pages are
  /// mapped, they stay pinned until they no longer are.
  void evict() noexcept;

 private:
  bool pin();
  void make_host_current();
  void wait_for_gpu() noexcept;

  HostPages pages_;

  mutable std::mutex mutex_;  // Guards all below.
  std::shared_ptr<Residence> residence_;
  bool upload_expected_;
  bool turned_away_ = false;
  bool pin_refused_ = false;
  Pinning pinning_;
  std::unique_ptr<LatePinning> late_pinning_;  // From eviction until the last unmap.
  Surface surface_;
  Planes host_planes_{};  // Where the surface's planes belong in the host pages.
  bool host_current_ = true;
  bool device_current_ = false;
  bool failed_ = false;
  int cpu_users_ = 0;
  int cpu_writers_ = 0;
  std::vector<Progress> progress_;
  FencePtr downloaded_;
  std::vector<FencePtr> readers_;
};

/// The GPU's side of a frame. It holds the frame's lock while work is being queued.
class Frame::Lease {
 public:
  explicit Lease(Frame& frame) : frame_(frame), lock_(frame.mutex_) {}

  /// For a frame that is not resident. `cost` is what it will take of the budget.
  bool move_into(const std::shared_ptr<Residence>& residence, std::size_t cost);
  /// Before an upload by that residence: moves in, if it is not resident and that is likely to pay.
  void note_upload_by(const std::shared_ptr<Residence>& residence);

  [[nodiscard]] bool resident_in(const Residence& residence) const;
  [[nodiscard]] bool shares_context_with(const Device& device) const;
  [[nodiscard]] bool cpu_is_writing() const { return frame_.cpu_writers_ > 0; }

  /// Whether the surface is current, and holds just what the host pages do at these planes.
  [[nodiscard]] bool surface_holds(const ConstPlanes& host, const Geometry& geometry) const;
  [[nodiscard]] const Planes& surface() const { return frame_.surface_.planes(); }
  /// In the order of completion.
  [[nodiscard]] std::span<const Progress> progress() const { return frame_.progress_; }

  void make_host_current() { frame_.make_host_current(); }
  /// False if the driver refuses.
  bool pin() { return frame_.pin(); }
  void reserve_surface(const Geometry& geometry);
  /// Keeps writers and the frame's next use waiting for what is queued on the stream so far.
  void add_reader(StreamHandle stream);

  /// Until `end_write` the frame counts as failed. `downloaded` is null if the pixels stay on the
  /// device.
  void begin_write(const Planes& host, const Geometry& geometry);
  void end_write(std::vector<Progress> progress, FencePtr downloaded);

 private:
  Frame& frame_;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace cudafilters
