#pragma once

#include "cli/filters.hpp"
#include "cli/options.hpp"

namespace cudafilters::cli {

/// Converts each picture and video under the input folder. It goes on past a failure, lists those
/// at the end, and says whether there were none.
bool convert_folder(const Options& options, const Filters& filters);

}  // namespace cudafilters::cli
