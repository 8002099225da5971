#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace cudafilters {

/// Whole pages, zeroed. They belong to no CUDA context, so they outlive any that pins them, and
/// cost no memory until they are touched.
class HostPages {
 public:
  explicit HostPages(std::size_t size);
  HostPages(const HostPages&) = delete;
  HostPages& operator=(const HostPages&) = delete;
  ~HostPages();

  [[nodiscard]] std::span<std::uint8_t> bytes() const { return bytes_; }

 private:
  std::span<std::uint8_t> bytes_;
};

}  // namespace cudafilters
