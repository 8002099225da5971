#include "cuda/late_pinnings.hpp"

#include <utility>

#include "cuda/check.hpp"
#include "cuda/driver.hpp"
#include "cuda/open.hpp"

namespace cudafilters::cuda {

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
    return all_->pinned_.contains(pages_);
  }

 private:
  std::shared_ptr<LatePinnings> all_;
  std::uint8_t* pages_;
};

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

// With the element gone, there is nobody to tell of a failure.
void LatePinnings::unpin(std::uint8_t* pages) const noexcept {
  const RelaxedCapture relaxed;
  if (driver().cuCtxPushCurrent(static_cast<CUcontext>(context_)) == CUDA_SUCCESS) {
    check_release(CUDA_SITE("cudaHostUnregister"), cudaHostUnregister(pages));
    CUcontext popped = nullptr;
    driver().cuCtxPopCurrent(&popped);
  }
}

}  // namespace cudafilters::cuda
