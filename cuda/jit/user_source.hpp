// The text that goes into the compiler, and the text that comes out.
#pragma once

#include <string>

#include "core/image/format.hpp"
#include "core/steps/user_kernel.hpp"

namespace cudafilters::cuda {

/// The user's text between the headers of `cuda/jit/user`, with its own name and line numbers.
std::string program_source(const UserFunction& function, const UserShape& shape);

std::string explain_failure(const UserFunction& function, const std::string& log);

}  // namespace cudafilters::cuda
