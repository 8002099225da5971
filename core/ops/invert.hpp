#pragma once

#include "core/plan/operation.hpp"

namespace cudafilters {

Operation invert_operation(const Picture& picture);

}  // namespace cudafilters
