#include "core/files/jpeg_reader.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "core/files/jpeg_end.hpp"
#include "core/files/jpeg_tables.hpp"

namespace cudafilters {
namespace {

using Bytes = std::span<const std::uint8_t>;

constexpr std::uint8_t kProgressive = 0xc2;
constexpr std::uint8_t kHuffmanTables = 0xc4;
constexpr std::uint8_t kScan = 0xda;
constexpr std::uint8_t kRestartInterval = 0xdd;
constexpr std::uint8_t kJfif = 0xe0;
constexpr std::uint8_t kAdobe = 0xee;

constexpr int kBlockSide = 8;
constexpr int kMostBlocksInAUnit = 10;
/// In a frame header, where the components start, and how long each is.
constexpr std::size_t kFirstComponent = 6;
constexpr std::size_t kComponentBytes = 3;

int word_at(Bytes bytes, std::size_t at) {
  return (bytes[at] << 8) | bytes[at + 1];
}

bool starts_with(Bytes bytes, std::string_view text) {
  return bytes.size() >= text.size() && std::ranges::equal(bytes.first(text.size()), text);
}

bool is_frame_header(std::uint8_t marker) {
  return marker >> 4 == 0xc && marker != kHuffmanTables && marker != 0xc8 && marker != 0xcc;
}

/// What one walk from the start to the end finds.
struct Outline {
  std::optional<JpegSegment> frame;
  bool has_tables = false;
  bool is_jfif = false;
  std::optional<bool> adobe_says_rgb;
  int restart_interval = 0;
  int scans = 0;
  std::size_t coded_start = 0;  ///< Of the last scan.
  std::size_t end = 0;

  void note(const JpegSegment& segment) {
    const Bytes content = segment.content;
    if (is_frame_header(segment.marker)) {
      if (frame || scans > 0) {
        throw DamagedJpeg("The JPEG has a frame header out of place");
      }
      frame = segment;
    } else if (segment.marker == kScan) {
      ++scans;
      coded_start = segment.end;
    } else if (segment.marker == kHuffmanTables && scans == 0) {
      has_tables = true;
    } else if (segment.marker == kRestartInterval && content.size() == 2 && scans == 0) {
      restart_interval = word_at(content, 0);
    } else if (segment.marker == kJfif && starts_with(content, "JFIF")) {
      is_jfif = true;
    } else if (segment.marker == kAdobe && starts_with(content, "Adobe") && content.size() >= 12) {
      adobe_says_rgb = content[11] == 0;
    }
  }
};

Outline outline_of(Bytes bytes) {
  if (!starts_as_jpeg(bytes)) {
    throw DamagedJpeg("The buffer does not start as a JPEG does");
  }
  Outline outline;
  auto segment = next_jpeg_segment(bytes, 2);
  for (; segment && segment->marker != JpegSegment::kStartOfImage;
       segment = next_jpeg_segment(bytes, segment->end)) {
    if (segment->marker == JpegSegment::kEndOfImage) {
      if (!outline.frame || outline.scans == 0) {
        throw DamagedJpeg("The JPEG holds no picture");
      }
      outline.end = segment->end;
      return outline;
    }
    outline.note(*segment);
  }
  throw DamagedJpeg("The JPEG is cut");
}

struct CodedComponent {
  char name;
  /// Its blocks in each coded unit.
  int across;
  int down;
};

std::vector<CodedComponent> components_of(Bytes header) {
  if (header.size() <= kFirstComponent ||
      header.size() != kFirstComponent + (kComponentBytes * header[kFirstComponent - 1])) {
    throw DamagedJpeg("The JPEG's frame header has the wrong length");
  }
  std::vector<CodedComponent> components;
  for (std::size_t at = kFirstComponent; at < header.size(); at += kComponentBytes) {
    const CodedComponent each{static_cast<char>(header[at]), header[at + 1] >> 4,
                              header[at + 1] & 15};
    if (std::min(each.across, each.down) < 1 || std::max(each.across, each.down) > 4) {
      throw DamagedJpeg("The JPEG has an impossible sampling factor");
    }
    components.push_back(each);
  }
  return components;
}

[[noreturn]] void refuse(const std::string& kind) {
  refuse_input("Cannot decode a JPEG " + kind + " on the GPU. Try jpegdec");
}

/// By libjpeg's rule, since the standard has none.
bool is_rgb(const Outline& outline, std::span<const CodedComponent> components) {
  const bool named_so =
      std::ranges::equal(components, std::string_view("RGB"), {}, &CodedComponent::name);
  return !outline.is_jfif && outline.adobe_says_rgb.value_or(named_so);
}

/// Only the ratios count: FFmpeg writes 4:2:2 as 2x2, 1x2, 1x2.
const Format* yuv_format(const CodedComponent& y, const CodedComponent& u,
                         const CodedComponent& v) {
  const int chroma_blocks = u.across * u.down;
  if (u.across == v.across && u.down == v.down && chroma_blocks <= 2 &&
      (y.across * y.down) + (2 * chroma_blocks) <= kMostBlocksInAUnit) {
    for (const char* name : {"Y42B", "I420", "Y444"}) {
      const Format* format = find_format(name);
      if (y.across == u.across << format->chroma.x && y.down == u.down << format->chroma.y) {
        return format;
      }
    }
  }
  const auto text = [](const CodedComponent& each) {
    return std::to_string(each.across) + 'x' + std::to_string(each.down);
  };
  refuse("with the sampling " + text(y) + ", " + text(u) + ", " + text(v));
}

const Format* format_of(const Outline& outline, std::span<const CodedComponent> components) {
  if (outline.frame->marker > kProgressive) {
    refuse("with arithmetic, lossless or hierarchical coding");
  }
  if (const int depth = outline.frame->content[0]; depth != 8) {
    refuse("of " + std::to_string(depth) + " bits");
  }
  if (components.size() == 1) {
    return find_format("GRAY8");
  }
  if (components.size() != 3) {
    refuse(components.size() == 4 ? "in CMYK"
                                  : "of " + std::to_string(components.size()) + " components");
  }
  if (is_rgb(outline, components)) {
    refuse("in RGB");
  }
  return yuv_format(components[0], components[1], components[2]);
}

int count_restarts(Bytes coded) {
  int count = 0;
  const std::uint8_t* last = &coded.back();
  for (const std::uint8_t* at = coded.data();
       (at = static_cast<const std::uint8_t*>(std::memchr(at, 0xff, last - at))) != nullptr;) {
    count += *++at >> 3 == 0xd0 >> 3 ? 1 : 0;
  }
  return count;
}

/// The hardware engine decodes any data at all, so this is the only sign of a lost stretch.
void check_restarts(const Outline& outline, const Jpeg& jpeg, const CodedComponent& unit) {
  const int units = divide_up(jpeg.width, unit.across * kBlockSide) *
                    divide_up(jpeg.height, unit.down * kBlockSide);
  const int needed = (units - 1) / outline.restart_interval;
  // An encoder may end the last interval with one too.
  if (const int found = count_restarts(jpeg.bytes.subspan(outline.coded_start));
      found != needed && found != needed + 1) {
    throw DamagedJpeg("The JPEG has " + std::to_string(found) + " restart markers, and needs " +
                      std::to_string(needed));
  }
}

}  // namespace

Jpeg JpegReader::read(Bytes bytes) {
  const Outline outline = outline_of(bytes);
  const Bytes header = outline.frame->content;
  const std::vector<CodedComponent> components = components_of(header);
  const auto after = next_jpeg_segment(bytes, outline.end);
  Jpeg jpeg{.format = format_of(outline, components),
            .width = word_at(header, 3),
            .height = word_at(header, 1),
            .in_one_scan = outline.scans == 1 && outline.frame->marker != kProgressive,
            .has_sequel = after && after->marker == JpegSegment::kStartOfImage,
            .bytes = bytes.first(outline.end)};
  if (jpeg.width == 0 || jpeg.height == 0) {
    throw DamagedJpeg("The JPEG's frame header states no size");
  }

  // A lone component's factors mean nothing, but the hardware engine goes by them.
  const bool has_idle_factors =
      components.size() == 1 && components[0].across * components[0].down > 1;
  if (outline.restart_interval > 0 && jpeg.in_one_scan) {
    check_restarts(outline, jpeg, has_idle_factors ? CodedComponent{0, 1, 1} : components[0]);
  }
  if (outline.has_tables && !has_idle_factors) {
    return jpeg;
  }
  const Bytes tables = outline.has_tables ? Bytes() : Bytes(kUsualHuffmanTables);
  mended_.clear();
  for (const Bytes part : {jpeg.bytes.first(2), tables, jpeg.bytes.subspan(2)}) {
    mended_.insert(mended_.end(), part.begin(), part.end());
  }
  if (has_idle_factors) {
    mended_[tables.size() + (&header[kFirstComponent + 1] - bytes.data())] = 0x11;
  }
  jpeg.bytes = mended_;
  return jpeg;
}

}  // namespace cudafilters
