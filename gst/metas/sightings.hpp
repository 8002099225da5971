// Which pixels show what a detector found. A filter's taps and shared chroma carry a face a little
// past its box, and a box must stay true to the face. So our elements note that spread in a meta of
// their own, for cudablur.
#pragma once

#include <gst/gst.h>

#include <optional>
#include <vector>

#include "gst/caps/video_stream.hpp"
#include "gst/metas/detection.hpp"

namespace cudafilters {

/// In the picture's coordinates.
struct Sighting {
  GQuark label = 0;
  std::optional<Outline> outline;  ///< None if a crop has left nothing but its spread.
  Rect shown;                      ///< Within the picture, and maybe empty.
};

struct Sightings {
  std::vector<Sighting> all;
  /// Whether the frame has, or had, a meta with boxes that this build cannot read.
  bool has_unread = false;

  static Sightings of(GstBuffer* buffer, const VideoStream& stream);

  /// Notes what the other metas do not say, in place of any earlier note. The buffer's picture is
  /// its whole frame.
  void note_on(GstBuffer* buffer, const Picture& picture) const;
  /// Whether it is such a note.
  static bool are_noted_in(const GstMeta& meta);
};

/// The pixels that share their chroma with any of these.
Rect with_shared_chroma(const Rect& pixels, const Format& format, bool interlaced);

}  // namespace cudafilters
