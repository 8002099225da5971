#include "transfer/residence.hpp"

#include <utility>

#include "transfer/frame.hpp"

namespace cudafilters {

Residence::Residence(std::shared_ptr<Device> device, std::shared_ptr<Traffic> traffic)
    : device_(std::move(device)),
      traffic_(std::move(traffic)),
      events_(std::make_shared<EventPool>(device_)),
      upload_(device_->create_stream(), {device_.get()}),
      kernel_(device_->create_stream(), {device_.get()}),
      download_(device_->create_stream(), {device_.get()}) {}

FencePtr Residence::fence(StreamHandle stream) const {
  return std::make_shared<Fence>(events_, stream,
                                 stream == upload_stream()     ? upload_pacer_
                                 : stream == download_stream() ? download_pacer_
                                                               : kernel_pacer_);
}

FencePtr Residence::dozing_fence(StreamHandle stream) const {
  return std::make_shared<Fence>(events_, stream, dozer_);
}

void Residence::upload(const Region& region, const ConstPlanes& from, const Planes& to, bool staged,
                       StreamHandle stream) const {
  device_->upload(region.in(from), region.in(to), region.extent(), stream);
  traffic_->uploaded += region.extent().bytes();
  traffic_->staged += staged ? region.extent().bytes() : 0;
}

void Residence::download(const Region& region, const ConstPlanes& from, const Planes& to,
                         bool staged, StreamHandle stream) const {
  device_->download(region.in(from), region.in(to), region.extent(), stream);
  traffic_->downloaded += region.extent().bytes();
  traffic_->staged += staged ? region.extent().bytes() : 0;
}

bool Residence::admit(const std::shared_ptr<Frame>& frame, std::size_t cost) {
  const std::scoped_lock lock(mutex_);
  Budget::Share share = closed_ ? nullptr : budget_->take_for_frame(cost);
  return share && residents_.emplace(frame.get(), Resident{frame, std::move(share)}).second;
}

void Residence::forget(const Frame* frame) noexcept {
  const std::scoped_lock lock(mutex_);
  residents_.erase(frame);
  frame_left_.notify_all();
}

void Residence::close() noexcept {
  std::unique_lock lock(mutex_);
  closed_ = true;
  while (!residents_.empty()) {
    if (auto frame = residents_.begin()->second.frame.lock()) {
      lock.unlock();
      frame->evict();
      frame.reset();
      lock.lock();
    } else {
      frame_left_.wait(lock);  // Another thread is destroying it.
    }
  }
  upload_.reset();
  kernel_.reset();
  download_.reset();
  events_.reset();
  device_.reset();
}

}  // namespace cudafilters
