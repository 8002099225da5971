#include "core/ops/operations.hpp"

namespace cudafilters {

Operation user_operation(const UserCall& call) {
  const Picture& picture = call.picture;
  Operation operation =
      whole_picture(call, picture, picture.format->plane_count(), any_pixel_of(picture));
  operation.code = call.kernel;
  return operation;
}

}  // namespace cudafilters
