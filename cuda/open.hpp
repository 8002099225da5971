// The way into `cuda/`. It needs no CUDA header, and exists in builds without CUDA too.
#pragma once

#include <memory>
#include <optional>

#include "cuda/jit/exit_gate.hpp"
#include "cuda/late_pinnings.hpp"
#include "transfer/device.hpp"

namespace cudafilters::cuda {

/// While any thread captures a CUDA graph, CUDA by default forbids all threads to wait or allocate,
/// and spoils the capture if one tries. This lifts that for the calling thread, and then gives it
/// its own mode back. It does nothing until a GPU has been found.
class RelaxedCapture {
 public:
  RelaxedCapture();
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture();

 private:
  std::optional<int> earlier_mode_;
};

/// Starts the driver. Throws `no_gpu` with the reason if there is no GPU, and `bad_setting` if
/// there is one, but none with this index.
void require_device(int index);

/// The device's primary `CUcontext`, which then stays up as long as the process does.
void* primary_context(int index);

/// Works in that context.
std::shared_ptr<Device> open_primary(int index);

/// Works in a `CUcontext` on that device, which `owner` keeps alive. Whoever ends the context
/// calls `end_all` on its late pinnings first.
std::shared_ptr<Device> open_shared(int index, void* context, std::shared_ptr<void> owner,
                                    std::shared_ptr<LatePinnings> late_pinnings);

}  // namespace cudafilters::cuda
