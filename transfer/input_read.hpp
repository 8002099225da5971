#pragma once

#include <memory>

#include "core/plan/operation.hpp"
#include "transfer/fence.hpp"

namespace cudafilters {

/// A kernel or an upload that reads somebody else's memory. Nothing keeps the producer from reusing
/// that, so whoever has this holds the input, and the stream, until the work is known to have
/// ended.
struct InputRead {
  std::shared_ptr<Device> device;
  StreamHandle stream = nullptr;
  FencePtr done;              ///< If null, the whole stream has to be waited for.
  SharedOperation operation;  ///< Its steps may own the code that runs.

  /// Only reports a failure, to the device. Work that failed no longer runs.
  void wait_quietly() const noexcept {
    if (done) {
      done->wait_quietly();
    } else {
      device->drain(stream);
    }
  }
};

}  // namespace cudafilters
