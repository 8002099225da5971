// cudaaccent: keeps what is red, and makes the rest gray. docs/tutorial.md explains it.
#include <array>

#include "core/steps/pixel_map.hpp"
#include "gst/base/tuned_filter.hpp"

namespace cudafilters {
namespace {

Operation accent_operation(const Picture& picture, double gain) {
  return map_pixels(picture, picture.bounds(), picture,
                    Accent{.to_rgb = ColourMatrix::between(picture, unit_rgb()),
                           .from_rgb = ColourMatrix::between(unit_rgb(), picture),
                           .gain = static_cast<float>(gain)});
}

struct Settings {
  double gain = 2;
};

constexpr std::array kProperties{Property<Settings>::of<&Settings::gain>(
    {"gain", "Gain", "The higher, the paler a red that keeps its color", 0, 100})};

class AccentFilter final : public TunedFilter<Settings, kProperties> {
  Operation plan(const FrameInfo& frame) override {
    return accent_operation(frame.in.picture, settings().gain);
  }
};

constexpr FilterClass kAccent{
    .type_name = "GstCudaAccent",
    .long_name = "CUDA accent",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Keeps what is red, and makes the rest gray",
};

}  // namespace

GType register_accent() {
  return register_filter<AccentFilter>(kAccent);
}

}  // namespace cudafilters
