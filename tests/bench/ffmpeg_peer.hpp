// A filter of the `ffmpeg` on the PATH, as a peer.
#pragma once

#include <string>

#include "tests/bench/plan.hpp"

namespace bench {

struct FfmpegPeer {
  std::string format;  ///< Of the input, as FFmpeg spells it.
  int width = 0;
  int height = 0;
  std::string filters;
  std::string labels = "null";  ///< Filters for the input that are not timed, such as `setparams`.
  bool on_gpu = false;          ///< Then frames are in CUDA memory,
  std::string output_format;    ///< and come out in this format, if not in their own.
  int frames_for_each = 1;      ///< Out, for each frame in.
};

/// The time for each output frame of one thread, over a ring of noise, less that of the same graph
/// without the filters. With no such FFmpeg, it is not measured. Returns the name.
std::string add_ffmpeg(Plan& plan, const std::string& name, const FfmpegPeer& peer);

}  // namespace bench
