#include "cuda/late_pinnings.hpp"

#include "cuda/check.hpp"
#include "cuda/driver.hpp"
#include "cuda/open.hpp"

namespace cudafilters::cuda {

std::shared_ptr<void> LatePinnings::adopt(std::uint8_t* pages) {
  std::shared_ptr<void> handle(pages, [self = shared_from_this()](std::uint8_t* ended) {
    const std::scoped_lock lock(self->mutex_);
    if (self->pinned_.erase(ended) > 0) {
      self->unpin(ended);
    }
  });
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
