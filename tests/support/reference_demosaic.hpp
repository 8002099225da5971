// What cudademosaic computes, on real numbers.
#pragma once

#include <string>

#include "tests/support/reference_convert.hpp"

namespace test::reference {

/// A Bayer frame.
struct Mosaic {
  std::string pattern = "bggr";
  int depth = 8;
  bool big_endian = false;
  Component samples;

  [[nodiscard]] int max() const { return (1 << depth) - 1; }
  /// 0, 1 or 2, for red, green or blue.
  [[nodiscard]] int colour_at(int x, int y) const;
  [[nodiscard]] std::string caps() const;
  /// In bytes, where no video meta says otherwise.
  [[nodiscard]] int usual_stride() const;
  /// As it lies in memory, with padding that is not zero.
  [[nodiscard]] Bytes bytes(int stride, int offset = 0) const;

  void fill_with_noise(int width, int height, Random& random);
};

struct DemosaicOptions {
  int black_level = 0;
  Triple gains{1, 1, 1};
  std::string method = "malvar";
  std::string transfer = "none";
};

ExactImage demosaic(const Mosaic& in, const std::string& format,
                    const DemosaicOptions& options = {});

}  // namespace test::reference
