#include "core/plan/schedule.hpp"

#include <algorithm>
#include <cmath>

namespace cudafilters {
namespace {

/// The bus slows down on copies whose rows are narrower.
constexpr int kMinStripBytes = 512;
/// More bands overlap better, but each costs about as long as moving this many bytes. The sum of
/// the two losses is least at the square root of the frame's size in these units.
constexpr double kBandOverheadBytes = 400e3;
constexpr double kRestedBandOverheadBytes = 2e6;
constexpr double kMaxBands = 16;

std::size_t bytes_touched(const Operand& operand, const Rect& area) {
  std::size_t bytes = 0;
  for (const int plane : operand.planes) {
    bytes += Region{plane, operand.footprint(plane, area)}.extent().bytes();
  }
  return bytes;
}

}  // namespace

Schedule::Schedule(SharedOperation operation)
    : operation_(std::move(operation)), counts_(operation_->passes.size()) {
  std::array<bool, kMaxPlanes> fetched{};
  for (const Pass& pass : operation_->passes) {
    const std::size_t written = bytes_touched(pass.output, pass.target);
    Size size{written, pass.output.image.use == Use::output ? written : 0};
    for (const Operand& input : pass.inputs) {
      const std::size_t read = bytes_touched(input, pass.target);
      size.all = std::max(size.all, read);
      if (input.image.use == Use::input && !fetched[input.planes[0]]) {
        size.on_bus = std::max(size.on_bus, read);
        std::ranges::for_each(input.planes, [&](int plane) { fetched[plane] = true; });
      }
    }
    sizes_.push_back(size);
    bytes_on_bus_ += static_cast<double>(size.on_bus);
  }
}

double Schedule::frame_bands(Pace pace) const {
  const double overhead = pace == Pace::busy ? kBandOverheadBytes : kRestedBandOverheadBytes;
  return std::min(std::sqrt(bytes_on_bus_ / overhead), kMaxBands);
}

bool Schedule::goes_whole(Pace pace) const {
  return pace == Pace::rested && frame_bands(pace) < 1.5;
}

int Schedule::transfer_band_count(int pass, Pace pace) const {
  const double share = static_cast<double>(sizes_[pass].on_bus) / std::max(bytes_on_bus_, 1.0);
  int count = static_cast<int>(std::lround(frame_bands(pace) * share));
  if (const Pass& own = operation_->passes[pass]; own.cuts.by_columns) {
    const int row_bytes = own.output.footprint(own.output.planes[0], own.target).width;
    count = std::min(count, row_bytes / kMinStripBytes);
  }
  return std::max(count, 1);
}

}  // namespace cudafilters
