#include "transfer/tensor/store.hpp"

#include <string>
#include <utility>

#include "transfer/budget.hpp"

namespace cudafilters {

// Freeing device memory waits by itself for the consumer's work that has no fence.
TensorStore::Block::~Block() {
  if (used) {
    used->wait_quietly();
  }
}

TensorStore::TensorStore(std::shared_ptr<Device> device, std::shared_ptr<Traffic> traffic)
    : device_(std::move(device)),
      traffic_(std::move(traffic)),
      events_(std::make_shared<EventPool>(device_)),
      stream_(device_->create_stream(), {device_.get()}) {}

FencePtr TensorStore::fence() const {
  return std::make_shared<Fence>(events_, stream(), write_pacer_);
}

FencePtr TensorStore::fence_context() const {
  return std::make_shared<Fence>(events_, every_stream(), context_pacer_);
}

void TensorStore::count_download(std::size_t bytes) const {
  traffic_->downloaded += bytes;
  traffic_->staged += bytes;  // The pages are not pinned, so the driver copies them.
}

TensorStore::Blocks TensorStore::take(std::size_t bytes) {
  Blocks block = reuse(bytes, kMostWaiting);
  try {
    if (block.empty()) {
      block = create(bytes);
    }
  } catch (const Error&) {
    block = reuse(bytes, 1);  // On a full GPU, waiting for the consumer is better than failing.
    if (block.empty()) {
      throw;
    }
  }
  ++taken_;
  return block;
}

TensorStore::Blocks TensorStore::reuse(std::size_t bytes, std::size_t most_waiting) {
  Blocks surplus;  // Freeing waits for the device, so it comes after the unlocking.
  Blocks block;
  const std::scoped_lock lock(mutex_);
  for (Blocks* idle : {&free_, &fenced_}) {
    while (!idle->empty() && (idle->front().bytes.size() != bytes ||
                              free_.size() + fenced_.size() > Budget::frames_of(bytes))) {
      surplus.splice(surplus.end(), *idle, idle->begin());
    }
  }
  if (!free_.empty()) {
    block.splice(block.end(), free_, free_.begin());
  } else if (fenced_.size() >= most_waiting ||
             (!fenced_.empty() && fenced_.front().used->reached())) {
    fenced_.front().used->hold_back(*device_, stream());
    block.splice(block.end(), fenced_, fenced_.begin());
  }
  return block;
}

TensorStore::Blocks TensorStore::create(std::size_t bytes) const {
  Blocks created(1);
  Block& block = created.front();
  if (!device_) {
    block.bytes = block.on_host.emplace(bytes).bytes();
    return created;
  }
  try {
    block.on_device = {device_->allocate({static_cast<int>(bytes), 1}).data, {device_.get()}};
  } catch (const Error& error) {
    throw Error(error.kind(),
                "No GPU memory for another tensor, while " + std::to_string(taken_) +
                    " are queued or kept: " + error.what(),
                error.where);
  }
  block.bytes = {block.on_device.get(), bytes};
  return created;
}

void TensorStore::give_back(Blocks block, bool was_lent) noexcept {
  --taken_;
  const std::scoped_lock lock(mutex_);
  // A device's surplus has to wait for the next frame, when CUDA may be called.
  const bool is_surplus = !device_ && free_.size() >= Budget::frames_of(block.front().bytes.size());
  if (!closed_ && !is_surplus) {
    Blocks& idle = was_lent && device_ ? returned_ : free_;
    idle.splice(idle.end(), block);
  }
}

// The consumer's stream is never asked. By now it may have been destroyed, it may be another
// thread's default stream, and PyTorch tells nobody when a tensor moves on to a second one.
void TensorStore::fence_returns() {
  Blocks returned;
  {
    const std::scoped_lock lock(mutex_);
    returned.swap(returned_);
  }
  if (returned.empty()) {
    return;
  }
  const FencePtr done = fence_context();
  for (Block& block : returned) {
    block.used = done;
  }
  const std::scoped_lock lock(mutex_);
  if (!closed_) {
    fenced_.splice(fenced_.end(), returned);
  }
}

void TensorStore::close() noexcept {
  if (device_) {
    device_->drain(stream());  // A write that failed halfway has no fence.
  }
  Blocks idle;
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  for (Blocks* blocks : {&free_, &returned_, &fenced_}) {
    idle.splice(idle.end(), *blocks);
  }
}

}  // namespace cudafilters
