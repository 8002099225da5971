// Compiles a user's function. It needs NVRTC, which is opened at run time, but no GPU.
#pragma once

#include <memory>
#include <stop_token>

#include "cuda/jit/nvrtc_program.hpp"

namespace cudafilters::cuda {

/// Machine code for an architecture such as 90, or PTX if the GPU is newer than NVRTC.
/// Results are cached for the process. Throws `bad_setting`, with the compiler's log.
/// Returns null as soon as `stop` is requested, and leaves the compile to finish by itself.
std::shared_ptr<const CompiledFunction> compile(const UserFunction& function,
                                                const UserShape& shape, int architecture,
                                                const std::stop_token& stop = {});

}  // namespace cudafilters::cuda
