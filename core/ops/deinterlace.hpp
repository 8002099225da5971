#pragma once

#include <vector>

#include "core/plan/operation.hpp"

namespace cudafilters {

/// A field, among the unbroken run of fields around it, whose parities alternate.
struct FieldRun {
  std::vector<int> ages;  ///< Of the history images that hold them, in the order of play.
  int own = 0;            ///< Its place among those.
  int parity = 0;         ///< 0 for a top field.
  int first_row = 0;      ///< Of the picture, in the frame whose top and bottom those are.
};

/// The operations of a deinterlacer, which keeps its input in the backend's history.
struct FieldStore {
  Picture frame;
  bool woven = true;  ///< Whether an input is a frame, and not a field.

  /// How many inputs make a frame's worth. It keeps so many on each side of one.
  [[nodiscard]] int inputs_a_frame() const { return woven ? 1 : 2; }
  [[nodiscard]] int depth() const { return (2 * inputs_a_frame()) + 1; }
  [[nodiscard]] Picture input() const;

  /// Keeps the input as age 0.
  [[nodiscard]] Operation keep() const;
  /// Gives a woven frame as it came.
  [[nodiscard]] Operation recall(int age) const;
  [[nodiscard]] Operation deinterlace(const FieldRun& run) const;
};

}  // namespace cudafilters
