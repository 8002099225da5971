#include "cpu/backend.hpp"

#include <algorithm>
#include <cstddef>
#include <variant>
#include <vector>

#include "core/plan/bands.hpp"
#include "cpu/steps.hpp"

namespace cudafilters::cpu {
namespace {

/// Below this, waking a thread costs more than it saves.
constexpr std::size_t kMinBytesPerBand = std::size_t{1} << 20;
/// More bands than threads, so that a thread that starts late leaves its share to the others.
constexpr std::size_t kBandsPerThread = 2;
/// About how much longer a byte takes in the steps that work in floats.
constexpr std::size_t kCostOfFloats = 4;

template <class Step>
concept WorksInScratch = requires(const Job<Step>& job) { run(job, Workspace{}); };

template <class Step>
void run_step(const Step& /*step*/, const Task& task) {
  if constexpr (WorksInScratch<Step>) {
    run(task.job<Step>(), task.workspace);
  } else {
    run(task.job<Step>());
  }
}

/// Only a device can make a UserKernel, so there is none here.
void run_step(const UserCall& /*call*/, const Task& /*task*/) {}

}  // namespace

float* Scratch::at_least(std::size_t floats) {
  if (floats > size_) {
    memory_ = std::make_unique_for_overwrite<float[]>(floats);  // NOLINT(*-avoid-c-arrays)
    size_ = floats;
  }
  return memory_.get();
}

void run(const Operation& operation, const ConstPlanes& in, const Planes& out, Workers& workers,
         int threads, Scratch& scratch) {
  std::vector<Band> bands;
  std::size_t bytes = 0;
  std::size_t floats_a_band = 0;
  for (const Pass& pass : operation.passes) {
    const std::size_t size = pass_bytes(operation, pass) * (pass.footprint ? kCostOfFloats : 1);
    const auto count =
        std::clamp<std::size_t>(size / kMinBytesPerBand, 1, threads * kBandsPerThread);
    cut_pass(operation, pass, static_cast<int>(count), bands);
    bytes += size;
    floats_a_band = std::max(floats_a_band, scratch_floats(pass));
  }
  const float* tables = operation.tables ? operation.tables->data() : nullptr;
  float* memory = scratch.at_least(floats_a_band * bands.size());
  const auto useful_threads = std::clamp<std::size_t>(bytes / kMinBytesPerBand, 1, threads);
  const Workers::Batch batch(workers, static_cast<int>(useful_threads),
                             static_cast<int>(bands.size()), [&](int index) {
                               run(Task(*bands[index].pass, bands[index].area, in, out,
                                        {tables, memory + (index * floats_a_band)}));
                             });
}

std::size_t scratch_floats(const Pass& pass) {
  const auto of_step = []<class Step>(const Step& step) -> std::size_t {
    if constexpr (WorksInScratch<Step>) {
      return scratch_floats(step);
    }
    return 0;
  };
  return std::visit(of_step, pass.step);
}

void run(const Task& task) {
  std::visit([&](const auto& step) { run_step(step, task); }, task.pass->step);
}

}  // namespace cudafilters::cpu
