#pragma once

#include <gst/video/video.h>

#include <string>

#include "gst/media/common/elements.hpp"
#include "gst/media/common/file_names.hpp"

namespace cudafilters::media {

struct EncoderJob {
  FileFormat container = FileFormat::mp4;
  bool is_hdr = false;
  bool is_live = false;
  int quality = 0;
  int width = 0;
  int height = 0;
  BackendSettings backend;
};

/// The first of our choices that is installed and, on the GPU, can encode a frame of that size.
/// It is set to constant quality. Throws `not_installed`.
Element choose_encoder(const EncoderJob& job);

/// From an element's name, or a description as for gst-launch-1.0. Throws `bad_setting`.
Element parse_encoder(const std::string& description);

}  // namespace cudafilters::media
