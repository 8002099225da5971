#include "cpu/backend.hpp"

#include <algorithm>
#include <cstddef>
#include <type_traits>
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

}  // namespace

void run(const Operation& operation, const ConstPlanes& in, const Planes& out, Workers& workers,
         int threads) {
  std::vector<Band> bands;
  std::size_t bytes = 0;
  for (const Pass& pass : operation.passes) {
    const std::size_t size = pass_bytes(operation, pass);
    const auto count =
        std::clamp<std::size_t>(size / kMinBytesPerBand, 1, threads * kBandsPerThread);
    cut_pass(operation, pass, static_cast<int>(count), bands);
    bytes += size;
  }
  const auto useful_threads = std::clamp<std::size_t>(bytes / kMinBytesPerBand, 1, threads);
  const Workers::Batch batch(
      workers, static_cast<int>(useful_threads), static_cast<int>(bands.size()),
      [&](int index) { run(Task(*bands[index].pass, bands[index].area, in, out)); });
}

void run(const Task& task) {
  std::visit(
      [&]<class Step>(const Step&) {
        if constexpr (!std::is_same_v<Step, UserCall>) {
          run(task.job<Step>());
        }
      },
      task.pass->step);
}

}  // namespace cudafilters::cpu
