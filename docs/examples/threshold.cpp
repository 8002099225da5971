// cudathreshold: black below a level, and white from there on. It treats each channel by itself, so
// it needs no colour function. docs/tutorial.md says how to build such a file.
#include <array>
#include <cstdint>

#include "core/ops/channels.hpp"
#include "gst/base/tuned_filter.hpp"

namespace cudafilters {
namespace {

struct Settings {
  int level = 128;
};

constexpr std::array kProperties{Property<Settings>::of<&Settings::level>(
    {"level", "Level", "The least 8-bit level that turns white", 1, 255})};

class Threshold final : public TunedFilter<Settings, kProperties> {
  Operation plan(const FrameInfo& frame) override {
    const Levels levels = frame.in.picture.levels();
    const auto black = static_cast<std::uint32_t>(levels.black);
    const auto white = static_cast<std::uint32_t>(levels.black + levels.luma_span);
    const std::uint32_t edge = settings().level * frame.in.picture.format->step();
    return map_channels(frame.in.picture, [&](char channel) {
      return channel == 'U' || channel == 'V'
                 ? LevelMap::constant(static_cast<std::uint32_t>(levels.neutral))
                 : LevelMap::between({edge - 1, black}, {edge, white});
    });
  }
};

constexpr FilterClass kThreshold{
    .type_name = "GstCudaThreshold",
    .long_name = "CUDA threshold",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Makes each channel black or white",
};

}  // namespace

GType register_threshold() {
  return register_filter<Threshold>(kThreshold);
}

}  // namespace cudafilters
