#include "gst/base/follower.hpp"

#include <cmath>
#include <cstdlib>
#include <utility>

namespace cudafilters {
namespace {

/// Two frames may be in flight, and the one before those has ended.
constexpr int kFramesLate = 3;
static_assert(kFramesLate <= kResultsKept);

double seconds_between(GstClockTime one, GstClockTime other) {
  constexpr double kWithoutTimes = 1.0 / 30;
  return GST_CLOCK_TIME_IS_VALID(one) && GST_CLOCK_TIME_IS_VALID(other) && one != other
             ? static_cast<double>(std::abs(GST_CLOCK_DIFF(one, other))) / GST_SECOND
             : kWithoutTimes;
}

}  // namespace

Follower::Values Follower::follow(const Measurement& measurement, double seconds,
                                  const Values& fallback, const Backend::Video& frame,
                                  GstClockTime running_time, Backend& backend) {
  const double elapsed = seconds_between(std::exchange(last_time_, running_time), running_time);
  if (!has_started_) {
    shares_.clear();
    backend.release(backend.run_into(shared(measurement.operation), frame, {}));
    has_started_ = move(measurement, backend.results(), 1);
  } else if (shares_.size() == kFramesLate) {
    move(measurement, backend.results(kFramesLate - 1), shares_.front());
    shares_.pop_front();
  }
  shares_.push_back(seconds > 0 ? -std::expm1(-elapsed / seconds) : 1);
  return values_.value_or(fallback);
}

bool Follower::move(const Measurement& measurement, std::span<const std::uint8_t> results,
                    double share) {
  // Results stay behind when the element moves to another context.
  const std::optional<Values> found =
      std::cmp_equal(results.size(), measurement.operation.result_bytes) ? measurement.read(results)
                                                                         : std::nullopt;
  if (found) {
    const Values from = values_.value_or(*found);
    values_ = {std::lerp(from[0], (*found)[0], share), std::lerp(from[1], (*found)[1], share)};
  }
  return found.has_value();
}

}  // namespace cudafilters
