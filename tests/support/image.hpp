// Pictures as plain arrays of samples. The layout of each format comes from GStreamer's own
// description of it, so nothing here shares code or tables with the plugin.
#pragma once

#include <gst/video/video.h>

#include <array>
#include <cstdint>
#include <ostream>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace test {

using Random = std::mt19937;
using Bytes = std::vector<std::uint8_t>;

inline int pick(Random& random, int low, int high) {
  return std::uniform_int_distribution(low, high)(random);
}

template <class List>
auto pick_from(Random& random, const List& list) {
  return *(std::begin(list) + pick(random, 0, static_cast<int>(std::size(list)) - 1));
}

enum class Levels { usual, full, limited };

struct Spec {
  std::string format;
  int width = 0;
  int height = 0;
  Levels levels = Levels::usual;

  [[nodiscard]] const GstVideoFormatInfo& description() const;
  [[nodiscard]] GstVideoInfo info() const;
  [[nodiscard]] bool is_rgb() const;
  [[nodiscard]] bool is_yuv() const;
  [[nodiscard]] bool is_limited() const;
  /// Components differ in RGB16, and where alpha has two bits.
  [[nodiscard]] int depth(int component = 0) const;
  [[nodiscard]] int max(int component = 0) const { return (1 << depth(component)) - 1; }
  /// Not for RGB15 or RGB16.
  [[nodiscard]] int step() const { return 1 << (depth() - 8); }
  /// Counts the filler byte of RGBx and its like as a fourth.
  [[nodiscard]] int components() const;
  [[nodiscard]] int plane_count() const;
  /// In whole groups, where pixels are packed in groups.
  [[nodiscard]] int row_bytes(int plane) const;
  [[nodiscard]] int rows(int plane) const;
  [[nodiscard]] std::string caps() const;
};

std::ostream& operator<<(std::ostream& out, const Spec& spec);

/// Where the planes are in a block of bytes.
struct Layout {
  std::array<gsize, 4> offset{};
  std::array<gint, 4> stride{};
  gsize size = 0;

  static Layout usual(const Spec& spec);
  /// With gaps before, between and after the planes and their rows, in multiples of `alignment`.
  static Layout padded(const Spec& spec, Random& random, int alignment);
};

/// One component: R, G, B or Y, U, V, then alpha. It holds stored words, unused bits and all.
/// Where components share a word it holds its own bits, so none has RGB15's or v210's spare ones.
struct Component {
  int width = 0;
  int height = 0;
  std::vector<int> words;

  int& at(int x, int y) { return words[(y * width) + x]; }
  [[nodiscard]] int at(int x, int y) const { return words[(y * width) + x]; }
  bool operator==(const Component&) const = default;
};

struct Image {
  Spec spec;
  std::vector<Component> components;

  explicit Image(Spec of);
  /// Every stored bit is random, those that the format leaves unused too.
  static Image noise(const Spec& spec, Random& random);
  static Image read(const Spec& spec, const std::uint8_t* bytes, const Layout& layout);
  /// Touches only the bytes that hold samples.
  void write(std::uint8_t* bytes, const Layout& layout) const;

  /// The sample that a word stands for.
  [[nodiscard]] int value(int component, int x, int y) const;
  void set_value(int component, int x, int y, int value);
};

/// Empty if every word is within `tolerance`, or else says where the first is not.
std::string difference(const Image& actual, const Image& expected, int tolerance = 0);

/// Empty if all bytes outside the rows' pixels are `fill`.
std::string damage_outside(const Spec& spec, std::span<const std::uint8_t> bytes,
                           const Layout& layout, std::uint8_t fill);

}  // namespace test
