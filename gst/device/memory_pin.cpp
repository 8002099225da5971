#include "gst/device/memory_pin.hpp"

#include <algorithm>
#include <tuple>

namespace cudafilters {

std::shared_ptr<MemoryPin> MemoryPin::of(GstMemory* memory) {
  using Shared = std::shared_ptr<MemoryPin>;
  static const GQuark key = g_quark_from_static_string("cudafilters-pin");
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  auto* pin = static_cast<Shared*>(gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), key));
  if (pin == nullptr) {
    pin = new Shared(std::make_shared<MemoryPin>());
    // GStreamer calls this, with the weak references, before the allocator frees the pages.
    gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), key, pin, [](gpointer data) {
      const std::unique_ptr<Shared> ending(static_cast<Shared*>(data));
      const std::scoped_lock ending_lock((*ending)->mutex_);
      (*ending)->unpin();
    });
  }
  return *pin;
}

int MemoryPin::note_visit(const std::shared_ptr<const void>& visitor, const void* context,
                          gsize offset) {
  const std::scoped_lock lock(mutex_);
  if (refused_ || (is_pinned() && context != context_)) {
    return 0;
  }
  std::erase_if(visits_, [](const Visits& each) { return each.visitor.expired(); });
  const auto earlier =
      std::ranges::find(visits_, visitor, [](const Visits& each) { return each.visitor.lock(); });
  Visits& visits = earlier != visits_.end() ? *earlier : visits_.emplace_back(visitor, offset);
  // A parser cuts many frames from one block, which is not that block coming back.
  if (visits.offset == offset && visits.count < G_MAXINT) {
    ++visits.count;
  }
  return visits.count;
}

bool MemoryPin::join(Device& device, GstMemory* memory, std::uint8_t* mapped) {
  const std::scoped_lock lock(mutex_);
  if (!is_pinned() && !refused_) {
    unpin();  // Forgets a pinning whose context is gone.
    const std::span<std::uint8_t> bytes = pages_.emplace(memory, mapped).bytes();
    refused_ = bytes.empty() || !device.pin(bytes);
    if (refused_) {
      pages_.reset();
    } else {
      Pinning pinning(bytes.data(), {&device});
      pinning_ = device.unpin_later(bytes.data());
      std::ignore = pinning.release();
      context_ = device.context();
    }
  }
  const bool joined = pinning_ && context_ == device.context();
  users_ += joined ? 1 : 0;
  return joined;
}

std::uint8_t* MemoryPin::address_of(const std::uint8_t* mapped) const {
  const std::scoped_lock lock(mutex_);
  return pages_ && pages_->are_shown_at(mapped) ? pages_->bytes().data() : nullptr;
}

void MemoryPin::leave() noexcept {
  const std::scoped_lock lock(mutex_);
  --users_;
}

void MemoryPin::unpin_if_unused() noexcept {
  const std::scoped_lock lock(mutex_);
  if (users_ == 0) {
    unpin();
  }
}

void MemoryPin::unpin() noexcept {
  pinning_.reset();
  pages_.reset();
}

}  // namespace cudafilters
