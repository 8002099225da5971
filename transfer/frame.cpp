#include "transfer/frame.hpp"

#include <algorithm>
#include <exception>
#include <tuple>
#include <utility>

namespace cudafilters {

Frame::~Frame() {
  host_current_ = true;
  evict();
}

bool Frame::was_turned_away() const {
  const std::scoped_lock lock(mutex_);
  return turned_away_;
}

const void* Frame::context() const {
  const std::scoped_lock lock(mutex_);
  return residence_ ? residence_->device().context() : nullptr;
}

void Frame::begin_cpu_access(bool write) {
  const std::scoped_lock lock(mutex_);
  make_host_current();
  if (write) {
    wait_for_gpu();
    device_current_ = false;
    ++cpu_writers_;
  }
  ++cpu_users_;
}

void Frame::end_cpu_access(bool write) noexcept {
  const std::scoped_lock lock(mutex_);
  cpu_writers_ -= write ? 1 : 0;
  if (--cpu_users_ == 0) {
    late_pinning_.reset();
  }
}

void Frame::discard() noexcept {
  const std::scoped_lock lock(mutex_);
  host_current_ = true;
  device_current_ = false;
  failed_ = false;
}

void Frame::settle() noexcept {
  discard();
  const std::scoped_lock lock(mutex_);
  wait_for_gpu();
}

void Frame::evict() noexcept {
  const std::scoped_lock lock(mutex_);
  if (!residence_) {
    return;
  }
  try {
    make_host_current();
  } catch (const std::exception&) {
    failed_ = true;
  }
  wait_for_gpu();
  device_current_ = false;
  surface_ = {};
  // Whoever has the pages mapped may be copying them with CUDA, as NVDEC does, and unpinning them
  // under that copy spoils the context. Waiting is no way out: decoders keep frames mapped for
  // good.
  if (pinning_ && cpu_users_ > 0) {
    try {
      late_pinning_ = residence_->device().unpin_later(pinning_.get());
      std::ignore = pinning_.release();
    } catch (const std::bad_alloc&) {
      pinning_.reset();
    }
  }
  pinning_.reset();
  pin_refused_ = false;
  std::exchange(residence_, nullptr)->forget(this);
}

bool Frame::pin() {
  if (!pinning_ && !pin_refused_) {
    Device& device = residence_->device();
    pin_refused_ = !device.pin(host());
    pinning_ = {pin_refused_ ? nullptr : host().data(), {&device}};
  }
  return !pin_refused_;
}

void Frame::make_host_current() {
  if (failed_) {
    throw Error(Error::Kind::gpu_failure, "The GPU work for this frame failed");
  }
  try {
    if (!host_current_) {
      const bool pinned = pin();
      progress_.back().written->hold_back(residence_->device(), residence_->download_stream());
      const Geometry& geometry = surface_.geometry();
      for (int plane = 0; plane < geometry.plane_count; ++plane) {
        const Extent& extent = geometry.planes[plane];
        residence_->download({plane, {0, 0, extent.row_bytes, extent.rows}},
                             read_only(surface_.planes()), host_planes_, !pinned,
                             residence_->download_stream());
      }
      downloaded_ = residence_->fence(residence_->download_stream());
      host_current_ = true;
    }
    if (downloaded_) {
      downloaded_->wait();
    }
  } catch (const Error& error) {
    failed_ = true;
    residence_->device().report(error);
    residence_->device().drain(residence_->download_stream());
    throw;
  }
}

void Frame::wait_for_gpu() noexcept {
  if (downloaded_) {
    downloaded_->wait_quietly();
  } else if (!progress_.empty()) {
    progress_.back().written->wait_quietly();
  }
  std::ranges::for_each(readers_, &Fence::wait_quietly);
  downloaded_.reset();
  progress_.clear();
  readers_.clear();
}

// Under the frame's lock, so that a residence that closes right afterwards finds the frame
// complete.
bool Frame::Lease::move_into(const std::shared_ptr<Residence>& residence, std::size_t cost) {
  frame_.turned_away_ = !residence->admit(frame_.shared_from_this(), cost);
  frame_.residence_ = frame_.turned_away_ ? nullptr : residence;
  return !frame_.turned_away_;
}

void Frame::Lease::note_upload_by(const std::shared_ptr<Residence>& residence) {
  // Its pool is about to drop a frame that was turned away.
  const bool free_to_move = !frame_.residence_ && !frame_.late_pinning_ && !frame_.turned_away_;
  if (std::exchange(frame_.upload_expected_, true) && free_to_move) {
    move_into(residence, frame_.host().size());
  }
}

bool Frame::Lease::resident_in(const Residence& residence) const {
  return frame_.residence_.get() == &residence;
}

bool Frame::Lease::shares_context_with(const Device& device) const {
  return frame_.residence_ && frame_.residence_->device().context() == device.context();
}

bool Frame::Lease::surface_holds(const ConstPlanes& host, const Geometry& geometry) const {
  return frame_.device_current_ && !frame_.failed_ && geometry == frame_.surface_.geometry() &&
         host == read_only(frame_.host_planes_);
}

void Frame::Lease::reserve_surface(const Geometry& geometry) {
  frame_.surface_.reshape(frame_.residence_->device(), geometry);
}

void Frame::Lease::add_reader(StreamHandle stream) {
  // A fence of the frame's own residence, so that the reader's element can stop and leave nothing.
  std::vector<FencePtr>& readers = frame_.readers_;
  readers.push_back(frame_.residence_->fence(stream));
  // A still picture is read again and again.
  while (readers.size() > 1 && readers.front()->reached()) {
    readers.erase(readers.begin());
  }
}

void Frame::Lease::begin_write(const Planes& host, const Geometry& geometry) {
  frame_.wait_for_gpu();
  frame_.failed_ = true;
  frame_.host_planes_ = host;
  reserve_surface(geometry);
}

void Frame::Lease::end_write(std::vector<Progress> progress, FencePtr downloaded) {
  frame_.host_current_ = downloaded != nullptr;
  frame_.device_current_ = true;
  frame_.failed_ = false;
  frame_.progress_ = std::move(progress);
  frame_.downloaded_ = std::move(downloaded);
}

}  // namespace cudafilters
