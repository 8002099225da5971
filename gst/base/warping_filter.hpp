#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "core/ops/warping.hpp"
#include "gst/base/tuned_filter.hpp"

namespace cudafilters {

/// A filter that bends the picture, and boxes and pointers with it.
template <class Settings, const auto& Rows>
class WarpingFilter : public TunedFilter<Settings, Rows> {
 public:
  [[nodiscard]] Effect effect() const final { return {.changes_colours = false}; }

  void start(Backend& backend) override {
    rest();
    TunedFilter<Settings, Rows>::start(backend);
  }

  [[nodiscard]] Bending bending() const final {
    return warping_ ? Bending([&own = *warping_](const Rect& box) { return own.move(box); })
                    : nullptr;
  }

  void unbend(double& x, double& y) const final {
    const std::scoped_lock lock(mutex_);
    if (warping_) {
      const Point<double> source = warping_->source_of({x, y});
      x = source.x;
      y = source.y;
    }
  }

 protected:
  /// For `plan`.
  Operation warp(const Warping& warping, std::uint32_t border_argb) {
    const std::scoped_lock lock(mutex_);
    return warping_.emplace(warping).operation(border_argb);
  }

 private:
  void rest() final {
    const std::scoped_lock lock(mutex_);
    warping_.reset();
  }

  mutable std::mutex mutex_;  // For changing `warping_`, and for reading it on other threads.
  std::optional<Warping> warping_;
};

}  // namespace cudafilters
