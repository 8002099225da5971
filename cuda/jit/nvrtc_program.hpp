#pragma once

#include <string>

#include "core/image/format.hpp"
#include "core/steps/user_kernel.hpp"

namespace cudafilters::cuda {

struct CompiledFunction {
  std::string code;
  std::string warnings;  ///< The compiler's log, which may be empty.
};

/// Compiles on the calling thread. The process's exit waits for it.
CompiledFunction run_nvrtc(const UserFunction& function, const UserShape& shape, int architecture);

}  // namespace cudafilters::cuda
