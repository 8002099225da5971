// Runs operations on the CPU, with the best SIMD level that it has.
#pragma once

#include <cstddef>
#include <memory>

#include "core/plan/operation.hpp"
#include "cpu/workers.hpp"

namespace cudafilters::cpu {

/// Working memory for the bands of a frame, kept from one frame to the next.
class Scratch {
 public:
  /// The contents are left as they come, so that pages that are not used cost nothing.
  float* at_least(std::size_t floats);

 private:
  std::unique_ptr<float[]> memory_;  // NOLINT(*-avoid-c-arrays)
  std::size_t size_ = 0;
};

/// Runs a whole operation, sharing a large frame among up to `threads` threads.
void run(const Operation& operation, const ConstPlanes& in, const Planes& out, Workers& workers,
         int threads, Scratch& scratch);

/// How much scratch memory a task of this pass needs.
std::size_t scratch_floats(const Pass& pass);

/// Runs one task on the calling thread.
void run(const Task& task);

}  // namespace cudafilters::cpu
