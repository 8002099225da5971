// The steps between a frame's samples and a tensor's.
#include "core/steps/tensor_samples.hpp"

#include "cpu/steps.hpp"

namespace cudafilters::cpu {
namespace {

template <class Step>
void make_texels(const Step& step, const Task& task) {
  step.with_types([&](auto level_bytes, auto sample) {
    with_constant<1, 3, 4>(step.slots, [&](auto slots) {
      Job<Step> job = task.job(step);  // A copy that the stores cannot alias stays in registers.
      job.step.slots = slots;
      for (int y = job.area.y; y < job.area.bottom(); ++y) {
        for (int x = job.area.x; x < job.area.right(); ++x) {
          make_texel(job, x, y, level_bytes, sample);
        }
      }
    });
  });
}

}  // namespace

void run(const ToFloats& step, const Task& task) {
  make_texels(step, task);
}

void run(const FromTensor& step, const Task& task) {
  make_texels(step, task);
}

}  // namespace cudafilters::cpu
