#include "core/ops/user_call.hpp"

#include <utility>

#include "core/ops/flip.hpp"

namespace cudafilters {

Operation user_operation(UserCall call, const UserExtras& extras) {
  Tables tables;
  call.regions = tables.append(extras.regions);
  call.region_count = static_cast<int>(extras.regions.size());
  call.data_size = extras.data ? extras.data->size() : 0;
  Operation operation = whole_picture(call, call.in, call.in.format->plane_count(),
                                      whole_planes_of(call.in.geometry()), call.out);
  operation.result_bytes = extras.has_results ? kMaxUserResults * sizeof(float) : 0;

  const bool keeps_input = call.previous == Previous::input;
  const Geometry kept = keeps_input ? operation.input : operation.output;
  Pass& pass = operation.passes[0];
  pass.tables = std::move(tables).share();
  pass.inputs.resize(kMaxInputs, {{Use::constant}});
  if (extras.data) {
    operation.constants = {extras.data};
    pass.inputs[UserCall::kDataInput] = {
        {Use::constant}, {0}, whole_planes_of(one_row(call.data_size))};
  }
  if (call.previous == Previous::none) {
    return operation;
  }
  if (extras.has_previous) {
    pass.inputs[UserCall::kPreviousInput] = {
        {Use::history}, first_planes(kept.plane_count), whole_planes_of(kept)};
  }
  // A copy, since the frame itself goes back to its pool or on to an element that may write it.
  operation.history = {kept, 1};
  for (int plane = 0; plane < kept.plane_count; ++plane) {
    operation.passes.push_back(
        copy_plane(kept, plane, {keeps_input ? Use::input : Use::output}, {Use::history}));
  }
  return operation;
}

}  // namespace cudafilters
