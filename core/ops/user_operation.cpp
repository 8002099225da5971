#include "core/ops/operations.hpp"

namespace cudafilters {

Operation user_operation(const UserCall& call) {
  const Picture& picture = call.picture;
  const auto any_pixel = [picture](int plane, const Rect& /*area*/) {
    return picture.bytes_of(plane, picture.bounds());
  };
  Operation operation = whole_picture(call, picture, picture.format->plane_count(),
                                      {.output = picture, .reads = any_pixel});
  operation.code = call.kernel;
  return operation;
}

}  // namespace cudafilters
