// Starting and closing NVDEC takes ten times as long as a short clip does. So the process may keep
// the last few decoders, until `gst_deinit`. Any thread may call these.
#pragma once

#include <memory>
#include <string>

#include "gst/media/read/gpu_decoder.hpp"

namespace cudafilters::media {

/// It must not have failed. The oldest of three is closed.
void keep_idle(std::unique_ptr<GpuDecoder> decoder);
/// Null if none has that `kind()`.
std::unique_ptr<GpuDecoder> take_idle(const std::string& kind);

}  // namespace cudafilters::media
