#pragma once

#include "core/image/format.hpp"

namespace cudafilters {

/// Alpha comes from alpha, and a filler from a filler. Otherwise either is at its maximum.
struct Alpha {
  bool carried = false;
  float gain = 0;

  static Alpha between(const Format& in, const Format& out) {
    if ((in.find('A') && out.find('A')) || (in.find('x') && out.find('x'))) {
      return {true, static_cast<float>(out.layout()[kAlpha].max) /
                        static_cast<float>(in.layout()[kAlpha].max)};
    }
    return {};
  }
};

}  // namespace cudafilters
