#pragma once

#include <cstddef>
#include <memory>
#include <mutex>

namespace cudafilters {

/// How much one element may keep pinned and on the device. Any thread may use it.
class Budget : public std::enable_shared_from_this<Budget> {
 public:
  // The limit is whichever of the first two is more, and never past the third.
  static constexpr std::size_t kFrames = 24;
  static constexpr std::size_t kBytes = std::size_t{256} << 20;
  static constexpr std::size_t kCeilingBytes = std::size_t{4} << 30;
  /// Bounds the number of tiny frames, each of which still takes the driver's time and tables.
  static constexpr std::size_t kLeastCost = std::size_t{1} << 20;

  /// How many frames of that size a whole budget has room for.
  static std::size_t frames_of(std::size_t bytes);

  /// Destroying it gives the part back. Null stands for a refusal.
  using Share = std::shared_ptr<const void>;

  [[nodiscard]] Share take_for_frame(std::size_t bytes) { return take(bytes, 1, 4); }
  /// For a neighbour's memory. It leaves the last quarter to the element's own frames.
  [[nodiscard]] Share take_for_neighbour(std::size_t bytes, std::size_t frames) {
    return take(bytes, frames, 3);
  }

 private:
  class Part;

  Share take(std::size_t bytes, std::size_t frames, std::size_t quarters);

  std::mutex mutex_;  // Guards all below.
  std::size_t bytes_ = 0;
  std::size_t frames_ = 0;
};

}  // namespace cudafilters
