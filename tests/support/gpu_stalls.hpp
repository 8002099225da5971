#pragma once

namespace test {

/// While one lives, some copies and kernels on a real GPU start late, as they do on a busy one.
/// An idle GPU is too quick for a missing wait to show.
class GpuStalls {
 public:
  GpuStalls();
  GpuStalls(const GpuStalls&) = delete;
  GpuStalls& operator=(const GpuStalls&) = delete;
  ~GpuStalls();
};

}  // namespace test
