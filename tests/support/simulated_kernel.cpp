#include "tests/support/simulated_kernel.hpp"

#include <algorithm>
#include <span>

#include "cpu/copy.hpp"
#include "tests/support/gpu_calls.hpp"

namespace test {
namespace {

using namespace cudafilters;  // NOLINT(google-build-using-namespace)

bool has(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

void tally(const UserCall& call, const Task& task) {
  const Rect& area = task.area;
  const std::uint8_t* data = task.in[UserCall::kDataInput][0].data;
  float* results =
      task.results != nullptr ? static_cast<float*>(task.results) : task.workspace.scratch;
  const auto add = [&](int index, std::size_t amount) {
    results[index] += static_cast<float>(amount);
  };
  add(0, area.width * area.height);
  if (area.y > 0) {
    return;
  }
  if (call.data_size > 0) {
    add(1, call.data_size);
    add(2, data[0]);
    add(3, data[call.data_size - 1]);
  }
  add(4, call.region_count);
  for (const Rect& box : std::span(call.regions.in(task.workspace.tables), call.region_count)) {
    add(5, box.x + (2 * box.y) + (3 * box.width) + (4 * box.height));
  }
}

}  // namespace

SimulatedKernel::SimulatedKernel(const std::string& text)
    : UserKernel(has(text, kUnusedVariable) ? "warning: never_used" : ""), text_(text) {}

SimulatedKernel::~SimulatedKernel() {
  gpu_calls::intercept("cuModuleUnload", 0);
}

std::function<void()> SimulatedKernel::work_for(UserCall call, const Task& task) {
  const std::string text = static_cast<const SimulatedKernel&>(*call.kernel).text_;
  call.kernel.reset();  // Queued work does not keep its code alive.
  return [call, text, task] {
    const bool delays = has(text, kDelayBody);
    const bool tallies = has(text, kTallyBody);
    const ConstPlanes& previous = task.in[UserCall::kPreviousInput];
    const ConstPlanes& from = delays && previous[0].data != nullptr ? previous : task.in[0];
    for (int plane = 0; plane < call.out.format->plane_count(); ++plane) {
      const Rect bytes = call.out.bytes_of(plane, task.area);
      if (delays || tallies) {
        cpu::copy_rows(from[plane].from(0, bytes.y), task.out[plane].from(0, bytes.y),
                       {bytes.width, bytes.height});
        continue;
      }
      for (int row = bytes.y; row < bytes.bottom(); ++row) {
        std::fill_n(task.out[plane].at(0, row), bytes.width, text.back());
      }
    }
    if (tallies) {
      tally(call, task);
    }
  };
}

}  // namespace test
