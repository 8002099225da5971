#pragma once

#include <gst/video/video.h>

#include <chrono>
#include <functional>
#include <string>

#include "gst/media/common/elements.hpp"
#include "gst/media/common/location.hpp"

namespace cudafilters::media {

struct ReaderSettings {
  Location location;
  std::chrono::seconds timeout;
  unsigned stream;
  BackendSettings backend;
  bool reuses_decoder;
  // On the streaming thread, before the frames that they are about.
  std::function<void()> on_live;
  std::function<void(GstVideoOrientationMethod)> on_turn;
  std::function<void(const std::string&)> on_decoder;
};

/// A source of raw video around a `VideoReader`. After a seek, its first and last frames may reach
/// or lie outside the segment.
Element make_reader(ReaderSettings settings);

}  // namespace cudafilters::media
