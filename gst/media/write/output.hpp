#pragma once

#include <gst/gst.h>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "gst/media/common/file_names.hpp"
#include "gst/media/common/libav.hpp"
#include "gst/media/common/location.hpp"
#include "gst/media/write/draft.hpp"

namespace cudafilters::media {

/// What is to be taken from another file.
struct Keeping {
  std::optional<Location> from;
  unsigned stream = 0;  ///< The video stream whose first frame the times count from.
  bool sound = true;
  bool tags = true;
};

struct OutputSettings {
  Destination destination;
  const OutputType* type = nullptr;
  Keeping keeping;
  int quality = 0;
  bool numbers_frames = true;
  std::function<void(const std::exception&)> warn;
};

/// A buffer as the sink gets it, raw or encoded.
struct Sample {
  GstBuffer* buffer;
  const GstCaps* caps;
  const GstSegment& segment;
  Bytes colour_profile;
};

/// A video's file, or pictures' files. If it is not finished, it leaves what is worth having under
/// the partial name.
class Output {
 public:
  virtual ~Output() = default;

  /// Says whether it wants more.
  virtual bool write(const Sample& sample) = 0;
  /// After a seek, the next sample follows on from the last, whatever its time.
  virtual void splice() {}
  /// Only after a sample.
  virtual void finish() = 0;
};

// Both throw at once if the destination will not do.
std::unique_ptr<Output> open_video_output(OutputSettings settings);
std::unique_ptr<Output> open_picture_output(OutputSettings settings);

}  // namespace cudafilters::media
