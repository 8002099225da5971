// What cudablur computes, on real numbers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/reference_filter.hpp"

namespace test::reference {

struct Box {
  std::int64_t x;
  std::int64_t y;
  std::int64_t width;
  std::int64_t height;
};

struct BlurOptions {
  std::string mode = "gaussian";
  double sigma = 1.2;
  double amount = 1;
  int block_size = 16;
  std::uint32_t color = 0xff000000;
  std::string region = "all";
  std::vector<Box> boxes;
  Colour colour;
  bool interlaced = false;
};

/// 1 for each of the component's samples that is in the region, and 0 for the others.
Component region_of(const Spec& spec, int component, const BlurOptions& options);

ExactImage blur(const Image& in, const BlurOptions& options);

}  // namespace test::reference
