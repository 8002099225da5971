// Stands in for the rest of `cuda/` in a build without CUDA.
#include "cuda/open.hpp"

namespace cudafilters::cuda {
namespace {

[[noreturn]] void refuse() {
  throw Error(Error::Kind::no_gpu, "No usable GPU: cudafilters was built without CUDA");
}

}  // namespace

RelaxedCapture::RelaxedCapture() = default;
RelaxedCapture::~RelaxedCapture() {}

void watch_for_exit() {}

void require_device(int /*index*/) {
  refuse();
}

void* primary_context(int /*index*/) {
  refuse();
}

std::shared_ptr<Device> open_primary(int /*index*/) {
  refuse();
}

// NOLINTBEGIN(performance-unnecessary-value-param): the real one keeps it.
std::shared_ptr<Device> open_shared(int /*index*/, void* /*context*/,
                                    std::shared_ptr<void> /*owner*/,
                                    std::shared_ptr<LatePinnings> /*late_pinnings*/) {
  refuse();
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace cudafilters::cuda
