#include <utility>

#include "core/ops/operations.hpp"

namespace cudafilters {

Operation user_operation(const UserCall& call) {
  Footprint footprint = any_pixel_of(call.in);
  footprint.output = call.out;
  Operation operation =
      whole_picture(call, call.in, call.in.format->plane_count(), std::move(footprint));
  operation.code = call.kernel;
  return operation;
}

}  // namespace cudafilters
