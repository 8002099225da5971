#include <numeric>

#include "core/ops/operations.hpp"

namespace cudafilters {

Operation user_operation(const UserCall& call) {
  const Geometry geometry = call.picture.geometry();
  std::vector<int> planes(geometry.plane_count);
  std::iota(planes.begin(), planes.end(), 0);
  return {geometry, geometry, {{call, planes, planes, call.picture.width, call.picture.height}}};
}

}  // namespace cudafilters
