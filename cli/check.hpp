#pragma once

namespace cudafilters::cli {

/// Prints what this machine has, and what to install for each part that it lacks.
void check_machine();

}  // namespace cudafilters::cli
