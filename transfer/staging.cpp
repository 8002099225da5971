#include "transfer/staging.hpp"

#include <algorithm>

namespace cudafilters {
namespace {

constexpr int kCacheLineBytes = 64;
/// Small enough that all threads share the first band, and large enough to be worth handing out.
constexpr int kPieceBytes = 256 << 10;
/// Below this, waking a thread costs more than it saves.
constexpr std::size_t kMinBytesPerThread = 512 << 10;

}  // namespace

void StagingPages::reshape(Device& device, const Geometry& geometry) {
  if (geometry == geometry_) {
    return;
  }
  release();
  Geometry padded = geometry;
  std::size_t size = 0;
  for (Extent& plane : padded.planes) {
    plane.row_bytes = round_up(plane.row_bytes, kCacheLineBytes);
    size += plane.bytes();
  }
  const std::span<std::uint8_t> bytes = pages_.emplace(size).bytes();
  pinning_ = {device.pin(bytes) ? bytes.data() : nullptr, {&device}};
  std::uint8_t* next = bytes.data();
  for (int plane = 0; plane < padded.plane_count; ++plane) {
    planes_[plane] = {next, padded.planes[plane].row_bytes};
    next += padded.planes[plane].bytes();
  }
  geometry_ = geometry;
}

void StagingPages::release() {
  pinning_.reset();
  pages_.reset();
  geometry_ = {};
}

ParallelCopy::ParallelCopy(cpu::Workers& workers, int threads, CopyRows copy,
                           std::span<const Region> regions, const ConstPlanes& from,
                           const Planes& to) {
  std::size_t bytes = 0;
  for (const Region& region : regions) {
    const Rect& whole = region.bytes;
    const int rows = divide_up(kPieceBytes, whole.width);
    for (int y = whole.y; y < whole.bottom(); y += rows) {
      pieces_.push_back(
          {region.plane, {whole.x, y, whole.width, std::min(rows, whole.bottom() - y)}});
    }
    region_ends_.push_back(static_cast<int>(pieces_.size()));
    bytes += region.extent().bytes();
  }
  const auto useful_threads = std::clamp<std::size_t>(bytes / kMinBytesPerThread, 1, threads);
  batch_.emplace(workers, static_cast<int>(useful_threads), static_cast<int>(pieces_.size()),
                 [this, copy, from, to](int index) {
                   const Region& piece = pieces_[index];
                   copy(piece.in(from), piece.in(to), piece.extent());
                 });
}

void ParallelCopy::wait_for_next_region() {
  batch_->wait_for(region_ends_[regions_done_++]);
}

}  // namespace cudafilters
