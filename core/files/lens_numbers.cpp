#include "core/files/lens_numbers.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/files/words.hpp"

namespace cudafilters {
namespace {

constexpr std::size_t kCoefficientsWithTilt = 14;

[[noreturn]] void refuse(const LensNumbers& numbers, const std::string& fault,
                         std::source_location where = std::source_location::current()) {
  numbers.origin.refuse(numbers.name + " " + fault, where);
}

void check_count(const LensNumbers& numbers, std::size_t count, const std::string& meaning) {
  if (numbers.values.size() != count) {
    refuse(numbers, "needs " + std::to_string(count) + " numbers (" + meaning + "), and has " +
                        std::to_string(numbers.values.size()));
  }
}

Matrix3 first_three_columns(const LensNumbers& numbers, std::size_t columns) {
  check_count(numbers, 3 * columns, "3 rows of " + std::to_string(columns));
  Matrix3 matrix{};
  for (std::size_t row = 0; row < 3; ++row) {
    std::copy_n(&numbers.values[row * columns], 3, matrix[row].begin());
  }
  return matrix;
}

void check_inverse(const LensNumbers& numbers, const Matrix3& m) {
  const double determinant = m[0][0] * (m[1][1] * m[2][2] - m[1][2] * m[2][1]) -
                             m[0][1] * (m[1][0] * m[2][2] - m[1][2] * m[2][0]) +
                             m[0][2] * (m[1][0] * m[2][1] - m[1][1] * m[2][0]);
  // Rounding leaves a singular matrix with a determinant that is only small for its rows' lengths.
  double noise = 1e-12;
  for (const auto& [x, y, z] : m) {
    noise *= std::hypot(x, y, z);
  }
  if (!std::isnormal(determinant) || std::abs(determinant) <= noise) {
    refuse(numbers, "cannot be inverted");
  }
}

Matrix3 checked_camera(const LensNumbers& numbers, const Matrix3& camera) {
  if (camera[0][0] <= 0 || camera[1][1] <= 0) {
    refuse(numbers, "needs positive focal lengths");
  }
  if (camera[1][0] != 0 || camera[2] != kIdentityMatrix[2]) {
    refuse(numbers, "must have the rows (fx, skew, cx), (0, fy, cy) and (0, 0, 1)");
  }
  check_inverse(numbers, camera);
  return camera;
}

}  // namespace

void refuse_decimal_comma(std::string_view before, std::string_view word, const Origin& where) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const std::string_view digits =
      word.substr(word.starts_with('-') || word.starts_with('+') ? 1 : 0);
  const bool has_leading_zero = digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]);
  const bool follows_minus_zero =
      before == "-0" && word != "0" && !word.empty() && std::ranges::all_of(word, is_digit);
  if (has_leading_zero || follows_minus_zero) {
    const std::string both = std::string(before) + (before.empty() ? "" : ",") + std::string(word);
    where.refuse(in_quotes(both) + " seems to have a decimal comma; use a point");
  }
}

void LensNumbers::append(std::string_view word, const Origin& where) {
  const std::optional<double> number = to_number(word);
  if (!number) {
    where.refuse(in_quotes(word) + " in " + name + why_no_number(word));
  }
  if (values.size() == kMaxCount) {
    refuse(*this, "has more than " + std::to_string(kMaxCount) + " numbers");
  }
  values.push_back(*number);
}

std::size_t LensNumbers::count() const {
  std::size_t count = values.size();
  while (count > 0 && values[count - 1] == 0) {
    --count;
  }
  return count;
}

bool LensNumbers::all_zero() const {
  return !values.empty() && count() == 0;
}

Matrix3 LensNumbers::as_intrinsics() const {
  check_count(*this, 4, "fx, fy, cx, cy");
  return checked_camera(*this, {{{values[0], 0, values[2]}, {0, values[1], values[3]}, {0, 0, 1}}});
}

Matrix3 LensNumbers::as_camera() const {
  return checked_camera(*this, first_three_columns(*this, 3));
}

Matrix3 LensNumbers::as_projection() const {
  return checked_camera(*this, first_three_columns(*this, values.size() == 9 ? 3 : 4));
}

Matrix3 LensNumbers::as_rectification() const {
  const Matrix3 matrix = first_three_columns(*this, 3);
  check_inverse(*this, matrix);
  return matrix;
}

std::array<double, 12> LensNumbers::as_distortion(LensModel model) const {
  const std::size_t count = this->count();
  std::array<double, 12> coefficients{};
  const std::string has_count = "has " + std::to_string(count) + " coefficients, and ";
  if (model == LensModel::fisheye && count > kFisheyeCoefficients) {
    refuse(*this, has_count + "a fisheye has 4");
  }
  if (count > kCoefficientsWithTilt) {
    refuse(*this, has_count + "no supported model has more than 12");
  }
  if (count > coefficients.size()) {
    refuse(*this, "has sensor tilt (coefficients 13 and 14), which is not supported");
  }
  std::copy_n(values.begin(), count, coefficients.begin());
  return coefficients;
}

}  // namespace cudafilters
