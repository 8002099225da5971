#include "transfer/host_pages.hpp"

#include <sys/mman.h>

#include <new>

namespace cudafilters {

HostPages::HostPages(std::size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) {
    throw std::bad_alloc();
  }
  // Only advice: huge pages pin faster and spare the TLB, and all is well without them.
  madvise(pages, size, MADV_HUGEPAGE);
  bytes_ = {static_cast<std::uint8_t*>(pages), size};
}

HostPages::~HostPages() {
  munmap(bytes_.data(), bytes_.size());
}

}  // namespace cudafilters
