#include "transfer/frame_store.hpp"

#include <algorithm>
#include <utility>

namespace cudafilters {
namespace {

/// Bounds the number of tiny frames, each of which still takes the driver's time and tables.
constexpr std::size_t kMinFrameCost = std::size_t{1} << 20;
/// What `cudaMallocPitch` rounds rows up to, which is most of a very narrow surface.
constexpr int kUsualPitch = 512;

}  // namespace

FrameStore::FrameStore(std::shared_ptr<Residence> residence, const Provision& provision)
    : residence_(std::move(residence)), provision_(provision) {}

std::shared_ptr<Frame> FrameStore::take(std::size_t size) {
  std::shared_ptr<Frame> frame;
  {
    const std::scoped_lock lock(mutex_);
    if (!idle_.empty()) {
      frame = std::move(idle_.front());
      idle_.pop_front();
    }
  }
  if (!frame || frame->host().size() != size) {
    return create(size);
  }
  frame->settle();
  return frame;
}

void FrameStore::give_back(std::shared_ptr<Frame> frame) noexcept {
  frame->discard();
  const bool keep = worth_keeping(*frame);
  const std::scoped_lock lock(mutex_);
  if (keep && recycling_ && idle_.size() < Residence::kBudgetBytes / kMinFrameCost) {
    try {
      idle_.push_back(std::move(frame));
    } catch (const std::bad_alloc&) {
      return;
    }
  }
}

bool FrameStore::worth_keeping(const Frame& frame) const {
  return !residence_ || frame.resident();
}

void FrameStore::start_recycling() {
  const std::scoped_lock lock(mutex_);
  recycling_ = true;
}

void FrameStore::stop_recycling() {
  const std::scoped_lock lock(mutex_);
  recycling_ = false;
  idle_.clear();
}

std::shared_ptr<Frame> FrameStore::create(std::size_t size) const {
  Extent surface = stacked(provision_.surface);
  surface.row_bytes = round_up(surface.row_bytes, kUsualPitch);
  auto frame = Frame::create(size, residence_, std::max({size, surface.bytes(), kMinFrameCost}));

  Frame::Lease lease(*frame);
  if (residence_ && lease.resident_in(*residence_)) {
    try {
      if (provision_.pinned) {
        lease.pin();
      }
      if (provision_.surface.plane_count > 0) {
        lease.reserve_surface(provision_.surface);
      }
    } catch (const Error& error) {
      // The caller may be another element. The frame is good host memory, and ours says why not
      // more.
      residence_->device().report(error);
    }
  }
  return frame;
}

}  // namespace cudafilters
