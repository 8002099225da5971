#include "tests/support/image.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <utility>

namespace test {
namespace {

/// How to reach one component's words.
struct Access {
  int plane;
  int offset;
  int step;
  int bytes;
  int shift;
  std::uint32_t mask;
  bool big_endian;
  /// v210 has UYVY's order with three samples to a word, so `offset` and `step` count samples.
  bool in_threes;

  [[nodiscard]] std::ptrdiff_t position(const Layout& layout, int x, int y) const {
    const std::ptrdiff_t along = offset + (std::ptrdiff_t{x} * step);
    return static_cast<std::ptrdiff_t>(layout.offset[plane]) +
           (std::ptrdiff_t{y} * layout.stride[plane]) + (in_threes ? along / 3 * 4 : along);
  }
  [[nodiscard]] int shift_at(int x) const {
    return in_threes ? 10 * ((offset + (x * step)) % 3) : shift;
  }
  [[nodiscard]] int byte_shift(int byte) const {
    return 8 * (big_endian ? bytes - 1 - byte : byte);
  }
  [[nodiscard]] std::uint32_t load(const std::uint8_t* at) const {
    std::uint32_t word = 0;
    for (int byte = 0; byte < bytes; ++byte) {
      word |= std::uint32_t{at[byte]} << byte_shift(byte);
    }
    return word;
  }
};

bool is_packed_10(const Spec& spec) {
  return spec.format.ends_with("10A2_LE");
}

Access access_to(const Spec& spec, int component) {
  const GstVideoFormatInfo& info = spec.description();
  if (is_packed_10(spec)) {
    const bool reversed = spec.format.starts_with("BGR") && component < 3;
    return {0,    0, 4, 4, 10 * (reversed ? 2 - component : component), component < 3 ? 1023U : 3U,
            false};
  }
  // GStreamer's description does not say where the components of these three are.
  if (spec.format == "Y410") {
    return {0, 0, 4, 4, std::array{10, 0, 20, 30}.at(component), component < 3 ? 1023U : 3U, false};
  }
  if (spec.format == "Y210") {
    return {0, std::array{0, 2, 6}.at(component), component == 0 ? 4 : 8, 2, 0, 0xffff, false};
  }
  if (spec.format == "v210") {
    return {0, std::array{1, 0, 2}.at(component), component == 0 ? 2 : 4, 4, 0, 1023, false, true};
  }
  if (spec.depth() < 8) {
    const auto mask = static_cast<std::uint32_t>(spec.max(component));
    return {0, 0, 2, 2, static_cast<int>(info.shift[component]), mask, false};
  }
  if (std::cmp_equal(component, info.n_components)) {
    const auto unused = static_cast<int>(6 - info.poffset[0] - info.poffset[1] - info.poffset[2]);
    return {0, unused, 4, 1, 0, 0xff, false};
  }
  const int bytes = spec.depth() > 8 ? 2 : 1;
  // GStreamer gives V's offset in the P010 family as 1.
  const bool wrong_offset = spec.format.starts_with("P01") && component == 2;
  return {static_cast<int>(info.plane[component]),
          wrong_offset ? 2 : static_cast<int>(info.poffset[component]),
          info.pixel_stride[component],
          bytes,
          0,
          bytes == 2 ? 0xffffU : 0xffU,
          spec.format.ends_with("BE")};
}

int low_zero_bits(const Spec& spec) {
  return spec.format.starts_with("P01") || spec.format == "Y210" ? 16 - spec.depth() : 0;
}

int scaled(int size, unsigned shift) {
  return (size + (1 << shift) - 1) >> shift;
}

}  // namespace

const GstVideoFormatInfo& Spec::description() const {
  // Looking a format up by name is slow, and the reference asks for every sample.
  thread_local const GstVideoFormatInfo* last = nullptr;
  if (last == nullptr || format != last->name) {
    last = gst_video_format_get_info(gst_video_format_from_string(format.c_str()));
  }
  return *last;
}

GstVideoInfo Spec::info() const {
  GstVideoInfo info;
  gst_video_info_set_format(&info, description().format, width, height);
  return info;
}

bool Spec::is_rgb() const {
  return GST_VIDEO_FORMAT_INFO_IS_RGB(&description());
}

bool Spec::is_yuv() const {
  return GST_VIDEO_FORMAT_INFO_IS_YUV(&description());
}

bool Spec::is_limited() const {
  return levels == Levels::limited || (levels == Levels::usual && is_yuv());
}

int Spec::depth(int component) const {
  const GstVideoFormatInfo& info = description();
  const bool is_filler = std::cmp_equal(component, info.n_components);
  return static_cast<int>(info.depth[is_filler ? 0 : component]);
}

int Spec::components() const {
  return format.find('x') != std::string::npos ? 4 : static_cast<int>(description().n_components);
}

int Spec::plane_count() const {
  return static_cast<int>(description().n_planes);
}

int Spec::row_bytes(int plane) const {
  if (format == "v210") {
    return (width + 5) / 6 * 16;
  }
  const GstVideoFormatInfo& info = description();
  int bytes = 0;
  for (guint component = 0; component < info.n_components; ++component) {
    if (std::cmp_equal(info.plane[component], plane)) {
      bytes = std::max(bytes, scaled(width, info.w_sub[component]) * info.pixel_stride[component]);
    }
  }
  return bytes;
}

int Spec::rows(int plane) const {
  const GstVideoFormatInfo& info = description();
  const auto* component = std::ranges::find(info.plane, static_cast<guint>(plane));
  return scaled(height, info.h_sub[component - std::begin(info.plane)]);
}

std::string Spec::caps() const {
  std::string text = "video/x-raw,format=" + format + ",width=" + std::to_string(width) +
                     ",height=" + std::to_string(height) + ",framerate=30/1";
  if (is_rgb()) {
    text += is_limited() ? ",colorimetry=(string)2:1:0:0" : "";
  } else if (levels != Levels::usual) {
    text +=
        levels == Levels::full ? ",colorimetry=(string)1:4:0:0" : ",colorimetry=(string)2:4:0:0";
  }
  return text;
}

std::ostream& operator<<(std::ostream& out, const Spec& spec) {
  return out << spec.format << ' ' << spec.width << 'x' << spec.height
             << (spec.is_limited() ? " limited" : " full");
}

Layout Layout::usual(const Spec& spec) {
  const GstVideoInfo info = spec.info();
  Layout layout{.size = info.size};
  std::ranges::copy(info.offset, layout.offset.begin());
  std::ranges::copy(info.stride, layout.stride.begin());
  return layout;
}

Layout Layout::padded(const Spec& spec, Random& random, int alignment) {
  const auto gap = [&] { return alignment * pick(random, 1, 5); };
  Layout layout;
  for (int plane = 0; plane < spec.plane_count(); ++plane) {
    layout.offset[plane] = layout.size + gap();
    layout.stride[plane] = ((spec.row_bytes(plane) - 1) / alignment * alignment) + gap();
    layout.size = layout.offset[plane] + (gsize{1} * layout.stride[plane] * spec.rows(plane));
  }
  layout.size += gap();
  return layout;
}

Image::Image(Spec of) : spec(std::move(of)) {
  const GstVideoFormatInfo& info = spec.description();
  for (int component = 0; component < spec.components(); ++component) {
    const int width = scaled(spec.width, info.w_sub[component]);
    const int height = scaled(spec.height, info.h_sub[component]);
    components.push_back({width, height, std::vector<int>(std::size_t{1} * width * height)});
  }
}

Image Image::noise(const Spec& spec, Random& random) {
  Image image(spec);
  const bool has_spare_high_bits = spec.depth() % 8 != 0 && low_zero_bits(spec) == 0;
  for (int component = 0; component < spec.components(); ++component) {
    const std::uint32_t mask = access_to(spec, component).mask;
    const std::uint32_t usual_mask = has_spare_high_bits ? mask & spec.max(component) : mask;
    for (int& word : image.components[component].words) {
      // Mostly in range, or nearly all samples would count as the maximum.
      const auto bits = static_cast<std::uint32_t>(random());
      word = static_cast<int>(bits & (bits >> 28 == 0 ? mask : usual_mask));
    }
  }
  return image;
}

Image Image::read(const Spec& spec, const std::uint8_t* bytes, const Layout& layout) {
  Image image(spec);
  for (int index = 0; index < spec.components(); ++index) {
    const Access access = access_to(spec, index);
    Component& component = image.components[index];
    for (int y = 0; y < component.height; ++y) {
      for (int x = 0; x < component.width; ++x) {
        const std::uint32_t word = access.load(bytes + access.position(layout, x, y));
        component.at(x, y) = static_cast<int>((word >> access.shift_at(x)) & access.mask);
      }
    }
  }
  return image;
}

void Image::write(std::uint8_t* bytes, const Layout& layout) const {
  for (int index = 0; index < spec.components(); ++index) {
    const Access access = access_to(spec, index);
    const Component& component = components[index];
    for (int y = 0; y < component.height; ++y) {
      for (int x = 0; x < component.width; ++x) {
        std::uint8_t* at = bytes + access.position(layout, x, y);
        const int shift = access.shift_at(x);
        const std::uint32_t word = (access.load(at) & ~(access.mask << shift)) |
                                   (static_cast<std::uint32_t>(component.at(x, y)) << shift);
        for (int byte = 0; byte < access.bytes; ++byte) {
          at[byte] = static_cast<std::uint8_t>(word >> access.byte_shift(byte));
        }
      }
    }
  }
}

int Image::value(int component, int x, int y) const {
  return std::min(components[component].at(x, y) >> low_zero_bits(spec), spec.max(component));
}

void Image::set_value(int component, int x, int y, int value) {
  components[component].at(x, y) = value << low_zero_bits(spec);
}

std::string difference(const Image& actual, const Image& expected, int tolerance) {
  std::ostringstream text;
  if (actual.spec.format != expected.spec.format || actual.spec.width != expected.spec.width ||
      actual.spec.height != expected.spec.height) {
    text << actual.spec << " is not " << expected.spec;
    return text.str();
  }
  for (std::size_t index = 0; index < expected.components.size(); ++index) {
    const Component& want = expected.components[index];
    const auto [is, should] = std::ranges::mismatch(
        actual.components[index].words, want.words,
        [&](int one, int other) { return std::abs(one - other) <= tolerance; });
    if (should != want.words.end()) {
      const auto at = should - want.words.begin();
      text << expected.spec << ": component " << index << " at (" << at % want.width << ", "
           << at / want.width << ") is " << *is << ", not " << *should;
      break;
    }
  }
  return text.str();
}

std::string damage_outside(const Spec& spec, std::span<const std::uint8_t> bytes,
                           const Layout& layout, std::uint8_t fill) {
  Bytes rest(bytes.begin(), bytes.end());
  for (int plane = 0; plane < spec.plane_count(); ++plane) {
    const int row_bytes = spec.row_bytes(plane);
    for (std::ptrdiff_t row = 0; row < spec.rows(plane); ++row) {
      std::fill_n(rest.data() + layout.offset[plane] + (row * layout.stride[plane]), row_bytes,
                  fill);
    }
  }
  const auto damaged = std::ranges::find_if(rest, [&](std::uint8_t byte) { return byte != fill; });
  return damaged == rest.end() ? ""
                               : "byte " + std::to_string(damaged - rest.begin()) +
                                     " is outside the picture, and changed";
}

}  // namespace test
