#include "gst/media/pictures/pnm.hpp"

#include <string>

namespace cudafilters::media {

std::vector<std::uint8_t> encode_pnm(const MappedFrame& frame) {
  const GstVideoInfo& picture = frame.info();
  const bool is_gray = GST_VIDEO_INFO_IS_GRAY(&picture);
  const bool is_deep = GST_VIDEO_INFO_COMP_DEPTH(&picture, 0) > 8;
  const std::string header = std::string(is_gray ? "P5\n" : "P6\n") +
                             std::to_string(picture.width) + " " + std::to_string(picture.height) +
                             (is_deep ? "\n65535\n" : "\n255\n");
  const int stride = GST_VIDEO_INFO_COMP_PSTRIDE(&picture, 0);
  const int kept = (is_gray ? 1 : 3) * (is_deep ? 2 : 1);
  // Whole rows at once, unless there is alpha to step over.
  const int run = kept == stride ? picture.width : 1;
  std::vector<std::uint8_t> file(header.begin(), header.end());
  for (int row = 0; row < picture.height; ++row) {
    for (int column = 0; column < picture.width; column += run) {
      const std::uint8_t* pixel = frame.row(row) + column * stride;
      file.insert(file.end(), pixel, pixel + run * kept);
    }
  }
  return file;
}

}  // namespace cudafilters::media
