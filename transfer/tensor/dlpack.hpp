// A Tensor in DLPack's terms.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>
#include <memory>

#include "transfer/tensor/tensor.hpp"

#ifndef DLPACK_MAJOR_VERSION
// What DLPack 1.0 added. Debian and Ubuntu ship the header of 0.6.
struct DLPackVersion {
  std::uint32_t major;
  std::uint32_t minor;
};

struct DLManagedTensorVersioned {
  DLPackVersion version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned* self);
  std::uint64_t flags;
  DLTensor dl_tensor;
};

#define DLPACK_FLAG_BITMASK_IS_COPIED (1UL << 1UL)
#endif

namespace cudafilters {

struct ExportOptions {
  bool versioned = false;
  bool copy = false;
  bool on_host = false;  ///< A tensor on a device is then copied.
};

/// A DLManagedTensorVersioned or a DLManagedTensor, whose samples any stream may use at once. Its
/// deleter needs nothing of GStreamer or Python, and may run on any thread.
void* export_tensor(std::shared_ptr<Tensor> tensor, const ExportOptions& options);

}  // namespace cudafilters
