// Stands in for the compiler in a build with a toolkit that has no nvrtc.h.
#include "core/error.hpp"
#include "cuda/jit/nvrtc_program.hpp"

namespace cudafilters::cuda {

CompiledFunction run_nvrtc(const UserFunction& function, const UserShape& /*shape*/,
                           int /*architecture*/) {
  throw Error(Error::Kind::bad_setting, "Cannot compile the function in " + function.name +
                                            ": cudafilters was built without NVRTC");
}

}  // namespace cudafilters::cuda
