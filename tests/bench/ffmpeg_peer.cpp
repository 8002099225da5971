#include "tests/bench/ffmpeg_peer.hpp"

#include <glib.h>

#include <algorithm>
#include <regex>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "gst/common/handles.hpp"

namespace bench {
namespace {

constexpr int kNoiseFrames = 8;
/// Long beside the wobble in FFmpeg's start.
constexpr double kFilterMicroseconds = 500e3;
constexpr int kMostRounds = 1 << 14;

std::string command_line(const FfmpegPeer& peer, int rounds) {
  const int frames_out = rounds * kNoiseFrames * peer.frames_for_each;
  std::ostringstream graph;
  graph << "color=gray:s=" << peer.width << 'x' << peer.height
        << ",format=yuv420p,trim=end_frame=" << kNoiseFrames
        << ",noise=alls=100:allf=t+u,format=" << peer.format << ',' << peer.labels
        << (peer.on_gpu ? ",hwupload" : "") << ",loop=" << rounds - 1 << ':' << kNoiseFrames << ','
        << peer.filters
        // Only the last frame leaves, and its download waits for all that a GPU has queued.
        << ",trim=start_frame=" << frames_out - 1
        << (peer.on_gpu ? ",hwdownload,format=" +
                              (peer.output_format.empty() ? peer.format : peer.output_format)
                        : "");
  return std::string("ffmpeg -nostdin -hide_banner -nostats -benchmark -filter_complex_threads 1") +
         (peer.on_gpu ? " -init_hw_device cuda=gpu -filter_hw_device gpu" : "") +
         " -filter_complex " + cudafilters::Owned<gchar>(g_shell_quote(graph.str().c_str())).get() +
         " -fps_mode passthrough -f null -";
}

/// Of the whole graph, as FFmpeg tells it.
Measurement time_command(const std::string& line) {
  gchar* printed = nullptr;
  gint status = 0;
  if (g_spawn_command_line_sync(line.c_str(), nullptr, &printed, &status, nullptr) == FALSE) {
    throw std::runtime_error("there is no ffmpeg");
  }
  const std::string log = cudafilters::Owned<gchar>(printed).get();
  const std::regex report("utime=([0-9.]+)s stime=([0-9.]+)s rtime=([0-9.]+)s");
  std::smatch times;
  if (status != 0 || !std::regex_search(log, times, report)) {
    throw std::runtime_error(line + " failed: " + log);
  }
  return {1e6 * std::stod(times[3]), 1e6 * (std::stod(times[1]) + std::stod(times[2]))};
}

class FfmpegRig final : public Rig {
 public:
  explicit FfmpegRig(FfmpegPeer peer) : peer_(std::move(peer)) {
    while (rounds_ < kMostRounds) {
      const double taken = time_filters().microseconds;
      if (taken > kFilterMicroseconds / 2) {
        break;
      }
      rounds_ *= static_cast<int>(kFilterMicroseconds / std::max(taken, kFilterMicroseconds / 8));
    }
  }

  Measurement run() override {
    const Measurement all = time_filters();
    const int frames = rounds_ * kNoiseFrames * peer_.frames_for_each;
    return {all.microseconds / frames, all.cpu_microseconds / frames};
  }

 private:
  [[nodiscard]] Measurement time_filters() const {
    FfmpegPeer bare = peer_;
    bare.filters = "null";
    bare.output_format.clear();
    bare.frames_for_each = 1;
    const Measurement with = time_command(command_line(peer_, rounds_));
    const Measurement without = time_command(command_line(bare, rounds_));
    return {with.microseconds - without.microseconds,
            with.cpu_microseconds - without.cpu_microseconds};
  }

  FfmpegPeer peer_;
  int rounds_ = peer_.on_gpu ? 64 : 1;  // Of the ring.
};

}  // namespace

std::string add_ffmpeg(Plan& plan, const std::string& name, const FfmpegPeer& peer) {
  return plan.add(name, [peer] { return std::make_unique<FfmpegRig>(peer); });
}

}  // namespace bench
