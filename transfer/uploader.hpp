#pragma once

#include <cstdint>
#include <span>

#include "transfer/residence.hpp"
#include "transfer/staging.hpp"
#include "transfer/surface.hpp"

namespace cudafilters {

/// Whether a row of memory is large enough.
bool holds(const Geometry& row, std::size_t bytes);
/// For so many bytes, with some room to grow.
Geometry roomy_row(std::size_t bytes);

/// Keeps a row of memory that is large enough, and otherwise replaces it.
template <class Memory>
Plane grow(Device& device, Memory& memory, std::size_t bytes) {
  if (!holds(memory.geometry(), bytes)) {
    memory.reshape(device, roomy_row(bytes));
  }
  return memory.planes()[0];
}

/// Sends tables and constants to the device. They pass through a few pinned pages one behind the
/// other, so it waits only when those are full.
class Uploader {
 public:
  /// The residence must outlive it.
  explicit Uploader(const Residence& residence) : residence_(residence) {}

  /// The bytes may go at once. Work on other streams must come after the last `close`.
  void send(std::span<const std::uint8_t> bytes, std::uint8_t* to, StreamHandle stream);
  /// Ends a run of calls to `send`.
  void close(StreamHandle stream);

 private:
  const Residence& residence_;
  StagingPages pages_;
  std::size_t used_ = 0;
  bool is_open_ = false;
  FencePtr pages_read_;
};

}  // namespace cudafilters
