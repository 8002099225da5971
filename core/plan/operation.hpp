// An operation is the work for each frame of a stream, as a value that any backend can run.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/image/picture.hpp"
#include "core/plan/tables.hpp"
#include "core/plan/task.hpp"

namespace cudafilters {

enum class Use {
  input,
  output,
  temporary,  ///< From one pass to later ones.
  history,    ///< From one frame to later ones. Its index is its age.
  constant,   ///< One row. A device keeps its copy for as long as the bytes live.
  results,    ///< One row, which starts each frame as zeros and ends it on the host.
};

/// One of an operation's images.
struct ImageId {
  Use use = Use::input;
  int index = 0;

  bool operator==(const ImageId&) const = default;
};

/// The bytes and rows of a plane that go with an area of a pass's target. It may be empty.
using Footprint = std::function<Rect(int plane, const Rect& area)>;

/// For a target that is measured in the picture's pixels.
Footprint same_pixels_of(const Picture& picture);
Footprint whole_planes_of(const Geometry& geometry);
/// For a target that is measured in texels of so many bytes.
Footprint same_texels(int texel_bytes);

/// An image as a pass reads or writes it.
struct Operand {
  ImageId image;
  std::vector<int> planes;
  Footprint footprint;
};

/// 0 to `count - 1`.
std::vector<int> first_planes(int count);

/// How a pass's target can be cut into bands.
struct Cuts {
  bool by_columns = false;  ///< Whether output columns, and not rows, go with input rows.
  int unit = 1;             ///< Bands start at multiples of this.
  int least = 1;            ///< Smaller bands would mostly repeat each other's work.
};

struct Pass {
  AnyStep step;
  std::vector<Operand> inputs;
  Operand output;
  Rect target;  ///< What it makes, in the step's own units.
  Cuts cuts;
  int cost = 1;  ///< About how much longer a byte takes a CPU than in a copy.
  SharedBytes tables;
};

/// Images that a backend keeps for as long as each operation asks for the same. Whoever makes the
/// operations knows which of them have been written.
struct History {
  Geometry geometry;
  int depth = 0;
  /// Whether, before the passes, each image grows older and the oldest comes back as age 0.
  bool advances = false;
};

struct Operation {
  Geometry input;
  Geometry output;
  /// Each sees what those before it wrote.
  std::vector<Pass> passes;
  std::vector<Geometry> temporaries;
  std::vector<SharedBytes> constants;
  History history;
  int result_bytes = 0;
  /// Whether the output may be used before the results have reached the host.
  bool results_may_be_late = false;
  /// Whether earlier frames must have ended before its steps are launched.
  bool runs_alone = false;
  /// Whether, for a live frame, CPU time counts for more than the last tenth of the latency.
  bool may_wake_late = false;

  /// This operation, with its output as the input of the next. That has no history, constants or
  /// results.
  [[nodiscard]] Operation then(const Operation& next) &&;
  [[nodiscard]] bool reads_input() const;
  /// For the log.
  [[nodiscard]] std::string describe() const;
};

/// A backend makes an operation ready once, and knows it again by its address.
using SharedOperation = std::shared_ptr<const Operation>;

inline SharedOperation shared(Operation operation) {
  return std::make_shared<const Operation>(std::move(operation));
}

/// An operation of one pass, which makes all planes at once from the first `planes_read`.
Operation whole_picture(AnyStep step, const Picture& in, int planes_read, Footprint reads,
                        const Picture& out, bool by_columns = false);

}  // namespace cudafilters
