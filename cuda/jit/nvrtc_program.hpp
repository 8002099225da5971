#pragma once

#include <string>

#include "core/image/format.hpp"
#include "core/ops/user_function.hpp"

namespace cudafilters::cuda {

/// One run of the compiler, on the calling thread. The process's exit waits for it.
std::string run_nvrtc(const UserFunction& function, const Format& format, int architecture);

}  // namespace cudafilters::cuda
