#pragma once

#include <span>
#include <vector>

#include "core/steps/user_call.hpp"
#include "transfer/residence.hpp"
#include "transfer/staging.hpp"
#include "transfer/surface.hpp"

namespace cudafilters {

/// What a user's function has on the device beside its two frames: the previous frame, its data,
/// the regions and the results. What a call does not ask for costs its frame nothing.
class UserMemory {
 public:
  /// The residence must outlive it.
  explicit UserMemory(const Residence& residence)
      : residence_(residence), device_(residence.device()) {}

  /// Whether it has the call's data, and room for its previous frame and for no other.
  [[nodiscard]] bool suits(const UserCall& call) const;
  /// Returns when the data is there. No queued work may be using the memory.
  void refit(const UserCall& call);

  // These queue what comes before a call's kernels, and after them. The last call's work must come
  // before that on the stream.
  void begin_frame(const UserCall& call, StreamHandle stream);
  void end_frame(const UserCall& call, const ConstPlanes& in, const ConstPlanes& out,
                 StreamHandle stream);

  /// For the call that has begun.
  [[nodiscard]] const UserBindings& bindings() const { return bindings_; }
  /// Waits for those of the call that has ended.
  [[nodiscard]] std::span<const float> results() const;

 private:
  /// A row of bytes on the device, and pinned pages to carry it there or back.
  struct Mirror {
    Surface surface;
    StagingPages pages;
    FencePtr copied;

    void reserve(Device& device, std::size_t bytes);
    [[nodiscard]] Plane on_device() const { return surface.planes()[0]; }
    [[nodiscard]] Plane on_host() const { return pages.planes()[0]; }
  };

  void load_data(const UserData& data);
  void load_regions(const std::vector<Rect>& regions, StreamHandle stream);

  const Residence& residence_;
  Device& device_;
  UserBindings bindings_;

  Surface previous_;
  Previous previous_holds_ = Previous::none;
  UserData data_;
  Surface data_surface_;
  StagingPages data_pages_;
  std::vector<Rect> regions_;
  Mirror region_memory_;
  std::size_t result_count_ = 0;
  Mirror result_memory_;
};

}  // namespace cudafilters
