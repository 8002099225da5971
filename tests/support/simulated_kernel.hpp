// What the simulated device makes of a user's function, which it cannot compile.
#pragma once

#include <functional>
#include <string>

#include "core/plan/task.hpp"
#include "core/steps/user_call.hpp"

namespace test {

// Bodies that do the same there as on a GPU, between frames of one format and size.

constexpr const char* kDelayBody = "return p.previous(x, y);";
/// Its results: the number of pixels, the data's size, first byte and last byte, the number of
/// regions, and the sum of `x + 2 y + 3 width + 4 height` over them.
constexpr const char* kTallyBody =
    "atomicAdd(p.results, 1.0F);"
    "if (x == 0 && y == 0) {"
    "const auto* bytes = static_cast<const uint8_t*>(p.data);"
    "p.results[1] += p.data_size;"
    "p.results[2] += p.data_size > 0 ? bytes[0] : 0;"
    "p.results[3] += p.data_size > 0 ? bytes[p.data_size - 1] : 0;"
    "p.results[4] += p.region_count;"
    "for (int at = 0; at < p.region_count; ++at) {"
    "const auto box = p.regions[at];"
    "p.results[5] += box.x + 2 * box.y + 3 * box.width + 4 * box.height;"
    "}"
    "}"
    "return in(x, y);";
/// A function with this has a warning that names it.
constexpr const char* kUnusedVariable = "int never_used;";

/// Any other function fills its output with the last character of its text.
class SimulatedKernel final : public cudafilters::UserKernel {
 public:
  explicit SimulatedKernel(const std::string& text);
  ~SimulatedKernel() override;

  /// It may run once the task is gone.
  static std::function<void()> work_for(cudafilters::UserCall call, const cudafilters::Task& task);

 private:
  std::string text_;
};

}  // namespace test
