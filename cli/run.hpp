// Playing one pipeline to its end.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "cli/pipeline.hpp"

namespace cudafilters::cli {

struct Outcome {
  std::int64_t frames = 0;
  std::string backend;
  std::string decoder;
  std::string encoder;
};

/// From now on, Ctrl-C ends a recording properly, and stops any other job.
void catch_interrupts();
bool is_interrupted();

/// Calls `on_progress` about ten times a second. Throws one sentence.
Outcome run(const Job& job, const Options& options, const Filters& filters,
            const std::function<void(const Pipeline&)>& on_progress = nullptr);

}  // namespace cudafilters::cli
