// What a backend runs: a step, on part of its target, bound to memory.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "core/image/view.hpp"

namespace cudafilters {

/// A step of any kind. Only the code that makes or runs a kind needs its definition.
class AnyStep {
 public:
  template <class Step>
    requires requires { Step::kName; }
  AnyStep(Step step)  // NOLINT(google-explicit-constructor)
      : step_(std::make_shared<const Step>(std::move(step))),
        kind_(&kKind<Step>),
        name_(Step::kName) {}

  /// Null if it is of another kind.
  template <class Step>
  [[nodiscard]] const Step* as() const {
    return kind_ == &kKind<Step> ? static_cast<const Step*>(step_.get()) : nullptr;
  }
  [[nodiscard]] const char* name() const { return name_; }

 private:
  template <class Step>
  static constexpr char kKind = 0;

  std::shared_ptr<const void> step_;
  const char* kind_;
  const char* name_;
};

/// How many planes a step may read, and write.
template <class Step>
constexpr int plane_count_of() {
  if constexpr (requires { Step::kPlanes; }) {
    return Step::kPlanes;
  } else {
    return 1;
  }
}

/// A task as a kernel's argument. Each cache line of those delays a kernel's start.
template <class Step>
struct Job {
  Step step{};
  std::array<ConstPlane, plane_count_of<Step>()> in{};
  std::array<Plane, plane_count_of<Step>()> out{};
  Rect area{};
};

/// A pass's tables and scratch memory, where the backend can reach them.
struct Workspace {
  const void* tables = nullptr;
  float* scratch = nullptr;
};

/// The most images that one pass reads.
constexpr int kMaxInputs = 5;

struct Task {
  const AnyStep* step = nullptr;
  Rect area;
  int stage = 0;  ///< Tasks of one stage do not need each other.
  /// The planes that the pass names, in its order.
  std::array<ConstPlanes, kMaxInputs> in{};
  Planes out{};
  Workspace workspace;
  /// All of the operation's, for a step that reads more of them than a pass can name.
  const std::uint8_t* const* constants = nullptr;
  void* results = nullptr;

  /// The job has the first input. A step that needs more of the task takes it in `bind`.
  template <class Step>
  [[nodiscard]] Job<Step> job(const Step& own) const {
    Job<Step> job{.step = own, .area = area};
    std::copy_n(in[0].begin(), job.in.size(), job.in.begin());
    std::copy_n(out.begin(), job.out.size(), job.out.begin());
    if constexpr (requires { job.step.bind(*this); }) {
      job.step.bind(*this);
    }
    return job;
  }
};

}  // namespace cudafilters
