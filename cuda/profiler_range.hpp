#pragma once

#ifdef HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace cudafilters::cuda {

/// Names, in a profiler, the GPU work that is queued while it lives.
class ProfilerRange {
 public:
#ifdef HAVE_NVTX
  explicit ProfilerRange(const char* name) { nvtxRangePushA(name); }
  ~ProfilerRange() { nvtxRangePop(); }
#else
  explicit ProfilerRange(const char* /*name*/) {}
#endif
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
};

}  // namespace cudafilters::cuda
