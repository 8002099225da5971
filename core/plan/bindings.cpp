#include "core/plan/bindings.hpp"

#include <algorithm>

namespace cudafilters {

Planes Bindings::of(ImageId image) const {
  switch (image.use) {
    case Use::input:
      return input;
    case Use::output:
      return output;
    case Use::temporary:
      return temporaries[image.index];
    case Use::history:
      return history[image.index];
    case Use::constant:
      return {{{constants[image.index]}}};
    case Use::results:
      break;
  }
  return results;
}

Task Bindings::task(const Operation& operation, const Band& band, float* scratch) const {
  const Pass& pass = operation.passes[band.pass];
  Task task{.step = &pass.step,
            .area = band.area,
            .stage = band.stage,
            .workspace = {tables[band.pass], scratch},
            .constants = constant_places,
            .results = results[0].data};
  const auto bind = [&](const Operand& operand, auto& planes) {
    std::ranges::transform(operand.planes, planes.begin(),
                           [&](int plane) { return of(operand.image)[plane]; });
  };
  for (std::size_t index = 0; index < pass.inputs.size(); ++index) {
    bind(pass.inputs[index], task.in[index]);
  }
  bind(pass.output, task.out);
  return task;
}

}  // namespace cudafilters
