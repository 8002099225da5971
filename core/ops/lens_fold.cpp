#include "core/ops/lens_fold.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>
#include <numeric>
#include <tuple>
#include <vector>

namespace cudafilters {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// The square of the radius of a ray that is 0.006 degrees short of sideways.
constexpr double kLargestSquare = 1e8;

/// In the square of the radius, or for a fisheye of the angle.
struct Polynomial {
  std::vector<double> terms;  ///< The constant is first.

  double operator()(double at) const {
    return std::accumulate(terms.rbegin(), terms.rend(), 0.0,
                           [&](double sum, double term) { return (sum * at) + term; });
  }

  Polynomial operator+(const Polynomial& other) const {
    Polynomial sum = *this;
    sum.terms.resize(std::max(terms.size(), other.terms.size()));
    for (std::size_t power = 0; power < other.terms.size(); ++power) {
      sum.terms[power] += other.terms[power];
    }
    return sum;
  }

  Polynomial operator*(const Polynomial& other) const {
    Polynomial product{std::vector<double>(terms.size() + other.terms.size() - 1)};
    for (std::size_t own = 0; own < terms.size(); ++own) {
      for (std::size_t theirs = 0; theirs < other.terms.size(); ++theirs) {
        product.terms[own + theirs] += terms[own] * other.terms[theirs];
      }
    }
    return product;
  }

  [[nodiscard]] Polynomial derivative() const {
    Polynomial slope;
    for (std::size_t power = 1; power < terms.size(); ++power) {
      slope.terms.push_back(static_cast<double>(power) * terms[power]);
    }
    return slope;
  }

  /// Divided by `1 - x / root`, with as many terms as before.
  [[nodiscard]] Polynomial without_root(double root) const {
    Polynomial quotient{std::vector<double>(terms.size())};
    for (std::size_t power = terms.size() - 1; power > 0; --power) {
      quotient.terms[power - 1] = (quotient.terms[power] - terms[power]) * root;
    }
    return quotient;
  }

  /// Where the sign changes between 0 and `end`, in order. It can do so once between two turns.
  [[nodiscard]] std::vector<double> roots(double end = kLargestSquare) const {
    std::vector<double> found;
    if (terms.size() < 2) {
      return found;
    }
    std::vector<double> turns = derivative().roots(end);
    turns.push_back(end);
    for (double from = 0; const double to : turns) {
      if (is_positive(from) != is_positive(to)) {
        found.push_back(root_between(from, to));
      }
      from = to;
    }
    return found;
  }

  [[nodiscard]] double first_root(double end = kLargestSquare) const {
    const std::vector<double> all = roots(end);
    return all.empty() ? kInfinity : all.front();
  }

 private:
  [[nodiscard]] bool is_positive(double at) const { return (*this)(at) > 0; }

  [[nodiscard]] double root_between(double low, double high) const {
    const bool starts_positive = is_positive(low);
    for (int round = 0; round < 80; ++round) {
      const double middle = std::midpoint(low, high);
      (is_positive(middle) == starts_positive ? low : high) = middle;
    }
    return low;
  }
};

Polynomial numerator_of(const std::array<double, 12>& coefficients) {
  return {{1, coefficients[0], coefficients[1], coefficients[4]}};
}

Polynomial denominator_of(const std::array<double, 12>& coefficients) {
  return {{1, coefficients[5], coefficients[6], coefficients[7]}};
}

double brown_fold(const std::array<double, 12>& coefficients) {
  const auto& [k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4] = coefficients;
  const Polynomial above = numerator_of(coefficients);
  const Polynomial below = denominator_of(coefficients);
  // How fast the bent radius grows with the ray's, times the square of the denominator.
  const Polynomial growth = ((above + (Polynomial{{0, 2}} * above.derivative())) * below) +
                            (Polynomial{{0, -2}} * above * below.derivative());
  const double radial = std::min(growth.first_root(), below.first_root());

  // The tangential and prism terms slow that growth on one side, by twice the radius times the
  // length of this vector. It only counts if it folds the model a tenth of the radius sooner.
  const Polynomial across{{(3 * p2) + s1, 2 * s2}};
  const Polynomial down{{(3 * p1) + s3, 2 * s4}};
  const Polynomial squared = below * below;
  const Polynomial slowest = (growth * growth) + (Polynomial{{0, -4}} * squared * squared *
                                                  ((across * across) + (down * down)));
  return std::min(radial, slowest.first_root(std::min(0.9 * 0.9 * radial, kLargestSquare)));
}

double fisheye_fold(const std::array<double, 12>& k) {
  const Polynomial growth{{1, 3 * k[0], 5 * k[1], 7 * k[2], 9 * k[3]}};
  const double square = growth.first_root(std::pow(std::numbers::pi / 2, 2));
  return square < kInfinity ? std::pow(std::tan(std::sqrt(square)), 2) : kInfinity;
}

}  // namespace

std::array<double, 12> without_cancelled_poles(std::array<double, 12> coefficients) {
  constexpr double kWidestGap = 1e-3;  // As a share of the pole's square.
  for (const double pole : denominator_of(coefficients).roots()) {
    const std::vector<double> zeros = numerator_of(coefficients).roots();
    const auto zero = std::ranges::find_if(
        zeros, [&](double each) { return std::abs(each - pole) < kWidestGap * pole; });
    if (zero == zeros.end()) {
      break;
    }
    const Polynomial above = numerator_of(coefficients).without_root(*zero);
    const Polynomial below = denominator_of(coefficients).without_root(pole);
    auto& [k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4] = coefficients;
    std::tie(k1, k2, k3) = std::tuple(above.terms[1], above.terms[2], 0);
    std::tie(k4, k5, k6) = std::tuple(below.terms[1], below.terms[2], 0);
  }
  return coefficients;
}

double squared_fold_radius(LensModel model, const std::array<double, 12>& coefficients) {
  return model == LensModel::brown ? brown_fold(coefficients) : fisheye_fold(coefficients);
}

}  // namespace cudafilters
