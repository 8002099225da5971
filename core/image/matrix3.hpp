#pragma once

#include <array>

namespace cudafilters {

/// Row by row.
using Matrix3 = std::array<std::array<double, 3>, 3>;
using Vector3 = std::array<double, 3>;

constexpr Matrix3 diagonal(const Vector3& values) {
  return {{{values[0], 0, 0}, {0, values[1], 0}, {0, 0, values[2]}}};
}

constexpr Matrix3 kIdentityMatrix = diagonal({1, 1, 1});

constexpr Vector3 operator*(const Matrix3& matrix, const Vector3& vector) {
  Vector3 product{};
  for (int index = 0; index < 9; ++index) {
    product[index / 3] += matrix[index / 3][index % 3] * vector[index % 3];
  }
  return product;
}

constexpr Matrix3 operator*(const Matrix3& left, const Matrix3& right) {
  Matrix3 product{};
  for (int index = 0; index < 27; ++index) {
    const int row = index / 9;
    const int column = index / 3 % 3;
    product[row][column] += left[row][index % 3] * right[index % 3][column];
  }
  return product;
}

constexpr Matrix3 inverse(const Matrix3& matrix) {
  const auto cofactor = [&](int row, int column) {
    const auto at = [&](int down, int right) {
      return matrix[(row + down) % 3][(column + right) % 3];
    };
    return (at(1, 1) * at(2, 2)) - (at(1, 2) * at(2, 1));
  };
  const double determinant = (matrix[0][0] * cofactor(0, 0)) + (matrix[0][1] * cofactor(0, 1)) +
                             (matrix[0][2] * cofactor(0, 2));
  Matrix3 result{};
  for (int index = 0; index < 9; ++index) {
    result[index / 3][index % 3] = cofactor(index % 3, index / 3) / determinant;
  }
  return result;
}

constexpr std::array<std::array<float, 3>, 3> in_floats(const Matrix3& matrix) {
  std::array<std::array<float, 3>, 3> floats{};
  for (int index = 0; index < 9; ++index) {
    floats[index / 3][index % 3] = static_cast<float>(matrix[index / 3][index % 3]);
  }
  return floats;
}

}  // namespace cudafilters
