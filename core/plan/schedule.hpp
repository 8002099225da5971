#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "core/plan/bands.hpp"

namespace cudafilters {

/// Whether a frame comes on the heels of the last, or after a rest, as a camera's do. A rest leaves
/// the CPU's caches cold, and then each call to the driver takes several times as long.
enum class Pace { busy, rested };

/// An operation, with what its bands go by and the last ones that were cut.
class Schedule {
 public:
  explicit Schedule(SharedOperation operation);

  [[nodiscard]] const SharedOperation& operation() const { return operation_; }
  /// The larger of what the pass reads and what it writes.
  [[nodiscard]] std::size_t bytes_of(int pass) const { return sizes_[pass].all; }

  /// Whether overlapping the bus would save less than its calls cost.
  [[nodiscard]] bool goes_whole(Pace pace) const;
  /// How many bands get a frame there and back soonest.
  [[nodiscard]] int transfer_band_count(int pass, Pace pace) const;

  /// They are cut again only if a count has changed.
  template <class CountOf>
  const std::vector<Band>& bands(const CountOf& count_of_pass) {
    for (int pass = 0; int& count : counts_) {
      if (const int wanted = count_of_pass(pass++); std::exchange(count, wanted) != wanted) {
        bands_.clear();
      }
    }
    if (bands_.empty()) {
      bands_ = cut_into_bands(*operation_, counts_);
    }
    return bands_;
  }

 private:
  struct Size {
    std::size_t all;
    std::size_t on_bus;  ///< The same of the input and the output alone.
  };

  [[nodiscard]] double frame_bands(Pace pace) const;

  SharedOperation operation_;
  std::vector<Size> sizes_;
  double bytes_on_bus_ = 0;
  std::vector<int> counts_;
  std::vector<Band> bands_;
};

}  // namespace cudafilters
