#pragma once

#include <string>
#include <vector>

#include "gst/common/handles.hpp"

namespace cudafilters::cli {

/// The FILTERS of the command line, with a cudavideoconvert on each side of every stock element
/// and before caps.
class Filters {
 public:
  /// Throws `WrongUse` unless the words make one chain from frames to frames.
  explicit Filters(const std::vector<std::string>& words);

  /// A new bin, or null if there are no filters. For any thread.
  [[nodiscard]] ObjectPtr<GstElement> make() const;

 private:
  std::string description_;
};

bool is_ours(GstElementFactory* factory);

}  // namespace cudafilters::cli
