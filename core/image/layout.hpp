// Where a format keeps its samples, as data that one reader and one writer can follow.
// NVRTC compiles this too, and has no standard headers.
#pragma once

namespace cudafilters {

/// std::array, for code that NVRTC sees.
template <class Item, int Count>
struct Array {
  Item items[Count];  // NOLINT(*-avoid-c-arrays)

  constexpr Item& operator[](int index) { return items[index]; }
  constexpr const Item& operator[](int index) const { return items[index]; }
};

/// R, G, B or Y, U, V, and then alpha or a filler.
constexpr int kComponents = 4;
constexpr int kAlpha = 3;

struct Component {
  int plane = -1;
  int step = 0;  ///< From one sample to the next: in bytes, or for v210 in samples.
  int bit = 0;   ///< Of the first sample, in its little-endian bytes. For v210, its place.
  int bits = 0;  ///< That hold the sample.
  unsigned max = 0;
  unsigned unit = 0;  ///< `1 << bit`, if that fits.
  int shift_x = 0;    ///< There is one sample for each `1 << shift_x` by `1 << shift_y` pixels.
  int shift_y = 0;

  [[nodiscard]] constexpr bool exists() const { return plane >= 0; }
  [[nodiscard]] constexpr unsigned mask() const { return (1U << bits) - 1; }
  [[nodiscard]] constexpr int columns(int width) const { return ((width - 1) >> shift_x) + 1; }
  [[nodiscard]] constexpr int rows(int height) const { return ((height - 1) >> shift_y) + 1; }
};

enum class Arrangement {
  planar,
  semi_planar,  ///< U and V share a plane.
  pixels,       ///< All of a pixel is together.
  pairs,        ///< Two pixels are together, and share their chroma.
  v210,         ///< Pairs again, with three samples in each 32 bits.
};

/// Samples that are not whole numbers are planar, and are neither rounded to levels nor clamped.
enum class SampleType : unsigned char { whole, half, single };

struct Layout {
  Array<Component, kComponents> components{};
  Arrangement arrangement = Arrangement::planar;
  bool big_endian = false;
  SampleType type = SampleType::whole;

  constexpr const Component& operator[](int component) const { return components[component]; }
  [[nodiscard]] constexpr bool is_subsampled() const { return components[1].shift_x > 0; }
};

}  // namespace cudafilters
