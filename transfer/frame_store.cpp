#include "transfer/frame_store.hpp"

#include <algorithm>
#include <utility>

namespace cudafilters {
namespace {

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
  const bool keep = !frame->was_turned_away();
  const std::size_t most = Budget::frames_of(frame->host().size());
  const std::scoped_lock lock(mutex_);
  if (keep && recyclers_ > 0 && idle_.size() < most) {
    try {
      idle_.push_back(std::move(frame));
    } catch (const std::bad_alloc&) {
      return;
    }
  }
}

void FrameStore::start_recycling() {
  const std::scoped_lock lock(mutex_);
  ++recyclers_;
}

void FrameStore::stop_recycling() {
  const std::scoped_lock lock(mutex_);
  if (--recyclers_ == 0) {
    idle_.clear();
  }
}

bool FrameStore::is_recycling() {
  const std::scoped_lock lock(mutex_);
  return recyclers_ > 0;
}

std::shared_ptr<Frame> FrameStore::create(std::size_t size) const {
  auto frame = std::make_shared<Frame>(size, is_for_input());
  if (!residence_ || !provision_) {
    return frame;
  }
  Extent surface = stacked(provision_->surface);
  surface.row_bytes = round_up(surface.row_bytes, kUsualPitch);
  Frame::Lease lease(*frame);
  if (lease.move_into(residence_, std::max(size, surface.bytes()))) {
    try {
      if (provision_->pinned) {
        lease.pin();
      }
      lease.reserve_surface(provision_->surface);
    } catch (const Error& error) {
      // The caller may be another element. The frame is good host memory, and ours says why not
      // more.
      residence_->device().report(error);
    }
  }
  return frame;
}

}  // namespace cudafilters
