#include "transfer/fence.hpp"

#include <utility>

namespace cudafilters {

Event EventPool::take() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) {
    return {device_->create_event(), {device_.get()}};
  }
  Event event = std::move(idle_.back());
  idle_.pop_back();
  return event;
}

void EventPool::give_back(Event event) noexcept {
  const std::scoped_lock lock(mutex_);
  try {
    idle_.push_back(std::move(event));
  } catch (const std::bad_alloc&) {
    event.reset();
  }
}

Fence::Fence(std::shared_ptr<EventPool> pool, StreamHandle stream, std::shared_ptr<Waiter> waiter)
    : pool_(std::move(pool)), waiter_(std::move(waiter)), event_(pool_->take()) {
  try {
    pool_->device().record(event_.get(), stream);
  } catch (const Error& error) {
    pool_->device().fail(error);  // Before destroying the event can fail too.
  }
}

// A stream that was told to await the event keeps waiting for this recording, not a later one.
Fence::~Fence() {
  pool_->give_back(std::move(event_));
}

template <class Check>
bool Fence::check(const Check& check) const {
  try {
    if (!reached_ && check()) {
      reached_ = true;
    }
    return reached_;
  } catch (const Error& error) {
    pool_->device().fail(error);
  }
}

bool Fence::reached() const {
  return check([this] { return pool_->device().event_reached(event_.get()); });
}

void Fence::wait() const {
  check([this] {
    pool_->device().finish_event(event_.get(), recorded_, *waiter_);
    return true;
  });
}

void Fence::wait_quietly() const noexcept {
  try {
    wait();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): `wait` has reported it.
  }
}

void Fence::hold_back(Device& device, StreamHandle stream) const {
  if (!reached_) {
    device.await(event_.get(), stream);
  }
}

}  // namespace cudafilters
