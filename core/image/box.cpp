#include "core/image/box.hpp"

#include <cmath>

namespace cudafilters {

Box Box::turned_bounds(float angle) const {
  if (angle == 0) {
    return *this;
  }
  // An angle that is no number could be any.
  const double along = std::isfinite(angle) ? std::abs(std::cos(double{angle})) : 1;
  const double athwart = std::isfinite(angle) ? std::abs(std::sin(double{angle})) : 1;
  const auto growth = [&](std::int64_t own, std::int64_t other) {
    constexpr double kSlack = 1e-3;  // A float cannot say a quarter turn exactly.
    const double more =
        (static_cast<double>(own) * (along - 1)) + (static_cast<double>(other) * athwart);
    return static_cast<std::int64_t>(std::ceil((more / 2) - kSlack));
  };
  return grown(growth(width, height), growth(height, width));
}

}  // namespace cudafilters
