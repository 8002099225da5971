// What cudavideoconvert computes, on real numbers and with none of the plugin's code or tables.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/image.hpp"
#include "tests/support/reference_colour.hpp"

namespace test::reference {

struct ConvertOptions {
  Colour in;
  Colour out;
  int left = 0;
  int right = 0;
  int top = 0;
  int bottom = 0;
  std::string direction = "identity";
  std::string method = "bicubic";
  /// The x, y, width and height of the picture in the output. Empty for all of it.
  std::optional<std::array<int, 4>> picture;
  std::uint32_t border_color = 0xff000000;
  bool interlaced = false;
};

struct ExactComponent {
  int width = 0;
  int height = 0;
  std::vector<double> levels;
  /// Empty, or for each sample how much further off it may be because it was divided by its alpha.
  std::vector<double> slack;

  double& at(int x, int y) { return levels[(y * width) + x]; }
  [[nodiscard]] double at(int x, int y) const { return levels[(y * width) + x]; }
};

/// Samples that are clamped to 0..max, but not rounded.
struct ExactImage {
  Spec spec;
  std::vector<ExactComponent> components;
};

/// Throws if the crop leaves nothing, or an interlaced frame is turned on its side.
ExactImage convert(const Image& in, const Spec& out, const ConvertOptions& options = {});

/// The input at the size that the crop and the turn leave.
Spec cropped_and_turned(const Spec& in, const ConvertOptions& options);

struct Ratio {
  int numerator = 1;
  int denominator = 1;
};

/// Where add-borders puts the picture, given the pixel aspect ratios in the two caps.
std::array<int, 4> picture_within_borders(const Spec& in, const Spec& out,
                                          const ConvertOptions& options = {}, Ratio in_pixel = {},
                                          Ratio out_pixel = {});

/// Empty if every sample is less than `tolerance` and its slack from its exact value, and has no
/// stray bits in its word, or else says where the first is not.
std::string difference(const Image& actual, const ExactImage& expected, double tolerance);
/// Actual less exact, in levels, over all samples.
double mean_error(const Image& actual, const ExactImage& expected);
Image rounded(const ExactImage& exact);

}  // namespace test::reference
