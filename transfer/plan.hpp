#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/plan/bindings.hpp"
#include "core/plan/schedule.hpp"
#include "transfer/constants.hpp"
#include "transfer/residence.hpp"
#include "transfer/staging.hpp"
#include "transfer/surface.hpp"
#include "transfer/uploader.hpp"

namespace cudafilters {

/// An operation made ready on a device: its bands, and all its memory but the input and the output.
/// That memory serves the next operation too, so settings that change with every frame soon
/// allocate nothing.
///
/// Work on the memory must take turns: what is queued for a frame comes after the frame before.
class Plan {
 public:
  /// The residence must outlive it.
  explicit Plan(const Residence& residence) : residence_(residence), device_(residence.device()) {}

  /// Whether it can take the operation without freeing memory that queued work may use.
  [[nodiscard]] bool has_room_for(const SharedOperation& operation) const;
  /// Whether the operation needs any of a plan's memory.
  [[nodiscard]] bool is_needed_by(const Operation& operation) const;
  /// Queues what must come before a frame's passes.
  void begin_frame(const SharedOperation& operation, StreamHandle stream);

  [[nodiscard]] Schedule& schedule() { return *schedule_; }
  void launch(std::span<const Band* const> bands, const Planes& in, const Planes& out,
              StreamHandle stream);

  /// Queues the download of any results, after the last pass.
  void send_results(StreamHandle stream);
  void results_arrive_with(FencePtr fence);
  /// Waits for those of the last frame that had any, or of one that is fewer than `kResultsKept`
  /// before it.
  [[nodiscard]] std::span<const std::uint8_t> results(int age = 0) const;

 private:
  /// The device's copy of some tables.
  struct Copy {
    SharedBytes of;
    Surface surface;
  };
  struct Results {
    Surface surface;
    StagingPages pages;
    std::size_t bytes = 0;
    FencePtr arrived;
  };

  void load(const SharedOperation& operation, StreamHandle stream);
  const void* upload(const SharedBytes& bytes, Copy& copy, StreamHandle stream);
  [[nodiscard]] std::size_t scratch_bytes(const Operation& operation) const;

  const Residence& residence_;
  Device& device_;
  std::optional<Schedule> schedule_;
  Bindings bindings_;

  std::vector<Copy> tables_;
  Constants constants_{device_};
  Copy constant_places_;
  Uploader uploader_{residence_};
  std::vector<Surface> temporaries_;
  std::vector<Surface> history_;
  Surface scratch_;
  std::array<Results, kResultsKept> results_;
  int newest_results_ = 0;
};

}  // namespace cudafilters
