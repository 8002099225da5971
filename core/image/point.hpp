#pragma once

namespace cudafilters {

template <class Number>
struct Point {
  Number x;
  Number y;
};

}  // namespace cudafilters
