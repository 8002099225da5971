// Runs operations on the CPU, with the best SIMD level that it has.
#pragma once

#include "core/plan/operation.hpp"
#include "cpu/workers.hpp"

namespace cudafilters::cpu {

/// Runs a whole operation, sharing a large frame among up to `threads` threads.
void run(const Operation& operation, const ConstPlanes& in, const Planes& out, Workers& workers,
         int threads);

/// Runs one task on the calling thread. A user's kernel is not for the CPU, and does nothing.
void run(const Task& task);

}  // namespace cudafilters::cpu
