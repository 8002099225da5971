#pragma once

#include "core/image/orientation.hpp"
#include "core/plan/operation.hpp"

namespace cudafilters {

Operation flip_operation(const Picture& in, Orientation orientation);

inline Operation copy_operation(const Picture& in) {
  return flip_operation(in, {});
}

/// The input's rows that show in an area, where a column of that takes so many.
Footprint turned_rows(Extent in, Orientation orientation, int rows_per_column = 1);

/// Copies a plane from one image to another of its size, with its rows in reverse if asked.
Pass copy_plane(const Geometry& geometry, int plane, ImageId from = {Use::input},
                ImageId to = {Use::output}, bool reverse_rows = false);

}  // namespace cudafilters
