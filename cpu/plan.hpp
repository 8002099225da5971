// Runs operations on the CPU, with the best SIMD level that it has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/plan/bindings.hpp"
#include "core/plan/schedule.hpp"
#include "cpu/workers.hpp"

namespace cudafilters::cpu {

/// The contents are left as they come, so that pages that are not used cost nothing.
class Scratch {
 public:
  float* at_least(std::size_t floats);
  /// It keeps its contents while the geometry stays the same.
  Planes as_image(const Geometry& geometry);

 private:
  /// So that no vector straddles two.
  struct alignas(Tables::kCacheLineBytes) CacheLine {};

  std::unique_ptr<CacheLine[]> memory_;  // NOLINT(*-avoid-c-arrays)
  std::size_t size_ = 0;
};

/// An operation made ready on the CPU. Its memory serves the next operation too.
class Plan {
 public:
  /// Shares a large frame among up to `threads` threads.
  void run(const SharedOperation& operation, const Planes& in, const Planes& out, Workers& workers,
           int threads);

  /// Of the last frame that had any, or of one that is fewer than `kResultsKept` before it.
  [[nodiscard]] std::span<const std::uint8_t> results(int age = 0) const { return results_[age]; }

  /// Starts a frame, for a caller that runs the bands itself.
  const Bindings& begin_frame(const SharedOperation& operation, const Planes& in,
                              const Planes& out);

 private:
  void load(const SharedOperation& operation);

  std::optional<Schedule> schedule_;
  Bindings bindings_;
  std::vector<Scratch> temporaries_;
  std::vector<Scratch> history_;
  std::array<std::vector<std::uint8_t>, kResultsKept> results_;
  Scratch scratch_;
};

/// How much scratch memory a task of this step needs.
std::size_t scratch_floats_for(const AnyStep& step);

/// Runs one task on the calling thread.
void run(const Task& task);

}  // namespace cudafilters::cpu
