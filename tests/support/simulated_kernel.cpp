#include "tests/support/simulated_kernel.hpp"

#include <algorithm>

#include "cpu/copy.hpp"
#include "tests/support/gpu_calls.hpp"

namespace test {
namespace {

using namespace cudafilters;  // NOLINT(google-build-using-namespace)

bool has(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

void tally(const UserCall& call, const UserBindings& memory, const Rect& area) {
  const auto add = [&](int index, std::size_t amount) {
    memory.results[index] += static_cast<float>(amount);
  };
  add(0, area.width * area.height);
  if (area.y > 0) {
    return;
  }
  if (call.data) {
    add(1, call.data->size());
    add(2, memory.data[0]);
    add(3, memory.data[call.data->size() - 1]);
  }
  add(4, call.regions.size());
  for (const Rect& box : std::span(memory.regions, call.regions.size())) {
    add(5, box.x + (2 * box.y) + (3 * box.width) + (4 * box.height));
  }
}

}  // namespace

SimulatedKernel::SimulatedKernel(const std::string& text)
    : UserKernel(has(text, kUnusedVariable) ? "warning: never_used" : ""), text_(text) {}

SimulatedKernel::~SimulatedKernel() {
  gpu_calls::intercept("cuModuleUnload", 0);
}

std::function<void()> SimulatedKernel::work_for(const Task& task) {
  UserCall call = std::get<UserCall>(task.pass->step);
  const std::string text = static_cast<const SimulatedKernel&>(*call.kernel).text_;
  call.kernel.reset();  // Queued work does not keep its code alive.
  return [call, text, task, memory = *task.user] {
    const bool delays = has(text, kDelayBody);
    const bool tallies = has(text, kTallyBody);
    const ConstPlanes& from =
        delays && memory.previous[0].data != nullptr ? memory.previous : task.in;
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
      tally(call, memory, task.area);
    }
  };
}

}  // namespace test
