#include "transfer/host_pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "core/error.hpp"

namespace cudafilters {
namespace {

/// Stock elements such as pngdec and gaussianblur go a few bytes outside a frame, which memory from
/// malloc forgives. So there is a spare page on either side.
std::size_t spare_bytes() {
  return static_cast<std::size_t>(getpagesize());
}

}  // namespace

HostPages::HostPages(std::size_t size) {
  const std::size_t mapped = size + (2 * spare_bytes());
  void* pages = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) {
    throw OutOfHostMemory();
  }
  // Only advice: huge pages pin faster and spare the TLB, and all is well without them.
  madvise(pages, mapped, MADV_HUGEPAGE);
  bytes_ = {static_cast<std::uint8_t*>(pages) + spare_bytes(), size};
}

HostPages::~HostPages() {
  munmap(bytes_.data() - spare_bytes(), bytes_.size() + (2 * spare_bytes()));
}

}  // namespace cudafilters
