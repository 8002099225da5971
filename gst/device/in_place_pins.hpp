#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "gst/common/handles.hpp"
#include "gst/common/pipeline_watch.hpp"
#include "gst/device/memory_pin.hpp"
#include "transfer/residence.hpp"

namespace cudafilters {

/// The neighbours' memory that one element has pinned where it lies, because it keeps coming back:
/// a camera's ring, a decoder's pool, a sink's buffers. One thread at a time uses it.
class InPlacePins {
 public:
  explicit InPlacePins(GstElement* element) : element_(element) {}

  /// Works for this residence from now on, or for none. Our work on the memory so far is over.
  void serve(std::shared_ptr<Residence> residence) noexcept;

  /// Gives back the budget that it took. Once a frame.
  void forget_freed_memory();

  /// The pinned address of the data of a map of lasting pages, or null. Once a frame for each
  /// memory, since it also counts the visit. `frame_bytes` is the size of the whole buffer.
  std::uint8_t* find(const GstMapInfo& map, gsize frame_bytes);

  /// How many frames of that size upstream's ring has at least, as far as it is pinned.
  [[nodiscard]] gsize input_frames(gsize frame_bytes) const;
  /// Upstream is making a new pool, which is not to be judged by the last.
  void expect_new_memory() { visits_needed_ = kFirstVisitsNeeded; }

  /// Pins what `find` found worth it. That takes milliseconds, in which the driver serves no other
  /// thread either, so the time for it is right after a frame has left.
  void pin_due();

  /// Unpins what is left from earlier residences, if the whole pipeline has stopped. While it runs,
  /// a neighbour may be copying that memory with CUDA, and unpinning would spoil the context.
  void unpin_leftovers() noexcept;

 private:
  /// Memory that has come back once will likely do so again.
  static constexpr int kFirstVisitsNeeded = 2;

  struct Claim {
    std::weak_ptr<MemoryPin> pin;
    Budget::Share share;
    gsize bytes = 0;
    bool is_input = false;
    int visits = 0;  ///< Up to the pinning.
    int uses = 0;    ///< Since then, as far as it matters.
  };
  struct Due {
    Owned<GstMemory> memory;
    std::uint8_t* mapped = nullptr;
    Claim claim;
  };

  Claim* claim_on(const std::shared_ptr<MemoryPin>& pin);
  void consider(GstMemory* memory, std::uint8_t* mapped, Claim claim, gsize frame_bytes);
  [[nodiscard]] bool joins_a_known_pool(const Claim& newcomer) const;
  void pin(Due due);

  GstElement* element_;
  std::shared_ptr<Residence> residence_;
  std::vector<Claim> claims_;
  std::vector<Due> due_;
  std::vector<std::weak_ptr<MemoryPin>> joined_;  // For earlier residences too.
  PipelineWatch pipeline_;
  int visits_needed_ = kFirstVisitsNeeded;
};

}  // namespace cudafilters
