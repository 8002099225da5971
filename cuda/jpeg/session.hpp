// The way into `cuda/jpeg/`. It needs no header of nvJPEG's, and exists in builds without one too.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <memory>

#include "core/files/jpeg_reader.hpp"
#include "core/image/view.hpp"

namespace cudafilters::cuda {

/// nvJPEG's state for one stream of pictures. It is made, used and destroyed with one context
/// current.
class JpegSession {
 public:
  /// Lets tests and the benchmark, which link this code in, stand in for a GPU with no engine.
  static inline std::atomic<bool> avoids_engine = false;

  JpegSession() = default;
  JpegSession(const JpegSession&) = delete;
  JpegSession& operator=(const JpegSession&) = delete;
  virtual ~JpegSession() = default;

  /// Queues the work, and says whether the hardware engine took it. The last picture's work must
  /// have ended. Throws DamagedJpeg or an Error.
  virtual bool decode(const Jpeg& jpeg, const Planes& out, cudaStream_t stream) = 0;
};

/// Throws `bad_setting` if the machine or the build has no nvJPEG.
std::unique_ptr<JpegSession> open_jpeg_session();

}  // namespace cudafilters::cuda
