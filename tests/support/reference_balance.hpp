// What cudabalance computes, on real numbers.
#pragma once

#include "tests/support/reference_filter.hpp"

namespace test::reference {

struct BalanceOptions {
  double black_point = 0;
  double white_point = 1;
  double gamma = 1;
  double contrast = 1;
  double brightness = 0;
  double hue = 0;
  double saturation = 1;
};

ExactImage balance(const Image& in, const BalanceOptions& options, const Triple& nudge = {});

/// Empty if `actual` is as close to the balanced input as the element promises.
std::string balance_difference(const Image& actual, const Image& in, const BalanceOptions& options);

}  // namespace test::reference
