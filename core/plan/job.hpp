#pragma once

#include <array>

#include "core/image/view.hpp"

namespace cudafilters {

/// How many planes a step may read, and write.
template <class Step>
constexpr int plane_count_of() {
  if constexpr (requires { Step::kPlanes; }) {
    return Step::kPlanes;
  } else {
    return 1;
  }
}

/// A step with the planes that it reads and writes, and the part of the output that is wanted.
/// Jobs are kernel arguments, and each cache line of those delays a kernel's start.
template <class Step>
struct Job {
  Step step{};
  std::array<ConstPlane, plane_count_of<Step>()> in{};
  std::array<Plane, plane_count_of<Step>()> out{};
  Rect area{};
};

/// An operation's tables and scratch memory, where the backend can reach them.
struct Workspace {
  const float* tables = nullptr;
  float* scratch = nullptr;
};

}  // namespace cudafilters
