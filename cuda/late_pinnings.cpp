#include "cuda/late_pinnings.hpp"

#include <utility>

#include "cuda/check.hpp"
#include "cuda/driver.hpp"
#include "cuda/open.hpp"

namespace cudafilters::cuda {
namespace {

/// A primary context keeps its handle when the device is reset, but not this. It is 0 while the
/// context is down.
std::uint64_t id_of(void* context) {
  std::uint64_t id = 0;
  const auto get_id = driver().cuCtxGetId;
  return get_id != nullptr && get_id(static_cast<CUcontext>(context), &id) == CUDA_SUCCESS ? id : 0;
}

}  // namespace

class LatePinnings::Handle final : public LatePinning {
 public:
  Handle(std::shared_ptr<LatePinnings> all, std::uint8_t* pages)
      : all_(std::move(all)), pages_(pages) {}
  ~Handle() override {
    const std::scoped_lock lock(all_->mutex_);
    if (all_->pinned_.erase(pages_) > 0) {
      all_->unpin(pages_);
    }
  }

  [[nodiscard]] bool lasts() const override {
    const std::scoped_lock lock(all_->mutex_);
    return all_->pinned_.contains(pages_) && !all_->was_reset();
  }

 private:
  std::shared_ptr<LatePinnings> all_;
  std::uint8_t* pages_;
};

LatePinnings::LatePinnings(void* context) : context_(context), context_id_(id_of(context)) {}

std::unique_ptr<LatePinning> LatePinnings::adopt(std::uint8_t* pages) {
  auto handle = std::make_unique<Handle>(shared_from_this(), pages);
  const std::scoped_lock lock(mutex_);
  pinned_.insert(pages);
  return handle;
}

void LatePinnings::end_all() noexcept {
  const std::scoped_lock lock(mutex_);
  for (std::uint8_t* pages : pinned_) {
    unpin(pages);
  }
  pinned_.clear();
}

bool LatePinnings::was_reset() const noexcept {
  return id_of(context_) != context_id_;
}

// With the element gone, there is nobody to tell of a failure.
void LatePinnings::unpin(std::uint8_t* pages) const noexcept {
  const RelaxedCapture relaxed;
  if (!was_reset() && driver().cuCtxPushCurrent(static_cast<CUcontext>(context_)) == CUDA_SUCCESS) {
    check_release(CUDA_SITE("cudaHostUnregister"), cudaHostUnregister(pages));
    CUcontext popped = nullptr;
    driver().cuCtxPopCurrent(&popped);
  }
}

}  // namespace cudafilters::cuda
