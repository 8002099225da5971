#pragma once

#include <algorithm>

#include "core/image/view.hpp"
#include "transfer/device.hpp"

namespace cudafilters {

class Frame;

/// Where an operation's input or output is.
struct Endpoint {
  Planes planes{};
  /// Set if the planes are in this frame's host pages. They may not be current.
  Frame* frame = nullptr;
  /// Set if the planes are in somebody else's pages that are pinned, and run downward.
  bool pinned_in_place = false;
  /// Set if the planes are in device memory of the queue's context, whose users order their work
  /// on `stream`. With the default stream, they expect a finished frame.
  bool on_device = false;
  StreamHandle stream = nullptr;
  /// For an output frame: its reader is on the GPU too, so it is only downloaded on demand.
  bool stays_on_device = false;
  /// For device output: its reader is likely to wait for the stream at once. Only a hint, which
  /// spares a fence and its wait: 6% of a 4K flip's time, and 10 to 18% at 1080p.
  bool reader_waits = false;
};

/// Only such planes can go over the bus as they are.
inline bool runs_downward(const Planes& planes) {
  return std::ranges::all_of(planes, [](const Plane& plane) { return plane.pitch >= 0; });
}

enum class Path {
  none,
  device,    ///< Somebody else's device memory, used where it is.
  surface,   ///< A frame's own surface, with no transfer.
  pinned,    ///< Straight between a frame's pinned pages and the device.
  unpinned,  ///< The same, for a frame that the driver would not pin, and so copies by itself.
  in_place,  ///< Straight between somebody else's pages, pinned where they lie, and the device.
  staged,    ///< Pageable memory, copied by way of pinned pages.
};

/// The way that a frame took.
struct Route {
  Path in = Path::none;
  Path out = Path::none;

  bool operator==(const Route&) const = default;
};

}  // namespace cudafilters
