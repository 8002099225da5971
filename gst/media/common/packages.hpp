// The stock elements that the bins use, and where Debian has each. The command reads this too.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace cudafilters::media {

struct StockElement {
  const char* factory;
  const char* package;
  const char* use;
};

inline constexpr auto kStockElements = std::to_array<StockElement>({
    {"x264enc", "gstreamer1.0-plugins-ugly", "encodes H.264"},
    {"x265enc", "gstreamer1.0-plugins-bad", "encodes HDR as H.265"},
    {"vp9enc", "gstreamer1.0-plugins-good", "encodes WebM"},
    {"h264parse", "gstreamer1.0-plugins-bad", "parses for the GPU's decoder"},
    {"v4l2src", "gstreamer1.0-plugins-good", "reads cameras"},
    {"jpegdec", "gstreamer1.0-plugins-good", "decodes a camera's JPEG on the CPU"},
    {"avdec_h264", "gstreamer1.0-libav", "decodes a camera's H.264 on the CPU"},
    {"autovideosink", "gstreamer1.0-plugins-good", "opens a window"},
});

inline std::string why_missing(std::string_view factory) {
  std::string text = "The element " + std::string(factory) + " is missing";
  for (const StockElement& element : kStockElements) {
    if (element.factory == factory) {
      return text + ". Debian has it in " + element.package;
    }
  }
  return text;
}

}  // namespace cudafilters::media
