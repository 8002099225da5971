// How the references weigh colours by alpha.
#pragma once

#include <array>
#include <optional>

#include "tests/support/reference_convert.hpp"

namespace test::reference {

/// Under this alpha, of 0 to 1, a sample's weights are plain.
constexpr double kLeastAlpha = 1.0 / 255;
/// How far floats may be off, as a share of the range.
constexpr double kFloatError = 1e-6;

/// The alpha of each of a component's samples, from 0 to 1: the mean of its pixels. If there is a
/// `crop`, of x, y, width and height, only its pixels count, or failing those the nearest.
ExactComponent alphas_of(const Image& image, int component, bool interlaced,
                         const std::optional<std::array<int, 4>>& crop = {});

ExactComponent product(const ExactComponent& one, const ExactComponent& other);

struct Weighed {
  double value;
  double slack;
};

/// The value of a sample whose alpha comes out as this. If sums may be off by `error`, which is a
/// share of `range`, then their quotient is off by more, and near the least alpha either will do.
Weighed choose(double plain, double weighed, double alpha, double range,
               double error = kFloatError);

}  // namespace test::reference
