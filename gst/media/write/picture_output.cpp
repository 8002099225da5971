#include <algorithm>
#include <string_view>
#include <utility>

#include "gst/caps/video_stream.hpp"
#include "gst/media/pictures/jpeg.hpp"
#include "gst/media/pictures/png.hpp"
#include "gst/media/pictures/pnm.hpp"
#include "gst/media/write/kept_tags.hpp"
#include "gst/media/write/output.hpp"

namespace cudafilters::media {
namespace {

/// The name with its last "%d" or "%04d" replaced, or nothing if it has none.
std::optional<std::filesystem::path> numbered(std::filesystem::path file, unsigned number) {
  std::string name = file.filename();
  for (std::size_t at = name.size();
       at > 0 && (at = name.rfind('%', at - 1)) != std::string::npos;) {
    const std::string_view rest = std::string_view(name).substr(at + 1);
    const bool is_padded =
        rest.size() >= 3 && rest[0] == '0' && g_ascii_isdigit(rest[1]) && rest[2] == 'd';
    if (is_padded || rest.starts_with('d')) {
      std::string digits = std::to_string(number);
      const std::size_t width = is_padded ? rest[1] - '0' : 0;
      digits.insert(0, width - std::min(width, digits.size()), '0');
      return file.replace_filename(name.replace(at, is_padded ? 4 : 2, digits));
    }
  }
  return std::nullopt;
}

/// Empty for anything but a JPEG or a PNG.
PictureDetails details_of(const Location& file) {
  GError* error = nullptr;
  const std::unique_ptr<GMappedFile, decltype(&g_mapped_file_unref)> mapped(
      g_mapped_file_new(file.address.c_str(), FALSE, &error), g_mapped_file_unref);
  if (const Owned<GError> failure{error}) {
    throw Error(Error::Kind::unreadable, failure->message);
  }
  const Bytes bytes(reinterpret_cast<const std::uint8_t*>(g_mapped_file_get_contents(mapped.get())),
                    g_mapped_file_get_length(mapped.get()));
  PictureHeader header = read_jpeg_header(bytes);
  return header.width > 0 ? std::move(header.details) : read_png_header(bytes).details;
}

/// A profile for colour is none for gray, nor one for CMYK for either.
bool describes(Bytes profile, const GstVideoInfo& picture) {
  constexpr std::size_t kColourSpaceAt = 16;
  const std::string_view space = GST_VIDEO_INFO_IS_GRAY(&picture) ? "GRAY" : "RGB ";
  return profile.size() > kColourSpaceAt + space.size() &&
         std::ranges::equal(profile.subspan(kColourSpaceAt, space.size()), space);
}

class PictureOutput final : public Output {
 public:
  explicit PictureOutput(OutputSettings settings)
      : settings_(std::move(settings)),
        is_series_(settings_.numbers_frames && numbered(settings_.destination.file, 1)) {
    next_destination().check();
    if (settings_.keeping.from) {
      PictureDetails found = details_of(*settings_.keeping.from);
      if (settings_.keeping.tags) {
        keep_picture_tags(found, kept_);
      }
      kept_.colour_profile = std::move(found.colour_profile);
    }
  }

  bool write(const Sample& sample) override {
    if (draft_) {
      return false;
    }
    const std::vector<std::uint8_t> file = encode(sample);
    auto draft = std::make_unique<Draft>(next_destination(), Draft::Name::partial);
    draft->write(file);
    draft->set_kept(true);
    ++written_;
    if (is_series_) {
      draft->publish();
    } else {
      draft_ = std::move(draft);
    }
    return is_series_;
  }

  void finish() override {
    if (draft_) {
      draft_->publish();
    }
  }

 private:
  [[nodiscard]] Destination next_destination() const {
    Destination next = settings_.destination;
    next.file = is_series_ ? *numbered(next.file, written_ + 1) : next.file;
    return next;
  }

  [[nodiscard]] std::vector<std::uint8_t> encode(const Sample& sample) const {
    if (gst_structure_has_name(gst_caps_get_structure(sample.caps, 0), "video/x-raw") == FALSE) {
      const MappedBytes encoded(sample.buffer);
      return {encoded.bytes().begin(), encoded.bytes().end()};
    }
    const MappedFrame frame(VideoStream::from_caps(sample.caps).info, sample.buffer, GST_MAP_READ);
    PictureDetails details = kept_;
    if (!sample.colour_profile.empty()) {
      details.colour_profile.assign(sample.colour_profile.begin(), sample.colour_profile.end());
    }
    if (!describes(details.colour_profile, frame.info())) {
      details.colour_profile.clear();
    }
    switch (settings_.type->format) {
      case FileFormat::png:
        return encode_png(frame, std::move(details));
      case FileFormat::jpeg:
        return encode_jpeg(frame, details, settings_.quality);
      default:
        return encode_pnm(frame);
    }
  }

  const OutputSettings settings_;
  const bool is_series_;
  PictureDetails kept_;
  unsigned written_ = 0;
  std::unique_ptr<Draft> draft_;  // The one picture, until the stream has ended well.
};

}  // namespace

std::unique_ptr<Output> open_picture_output(OutputSettings settings) {
  return std::make_unique<PictureOutput>(std::move(settings));
}

}  // namespace cudafilters::media
