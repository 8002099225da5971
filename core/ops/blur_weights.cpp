#include "core/ops/blur_weights.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <vector>

namespace cudafilters {
namespace {

double with_significant_bits(double value, int bits) {
  int exponent = 0;
  const double mantissa = std::frexp(value, &exponent);
  return std::ldexp(std::round(std::ldexp(mantissa, bits)), exponent - bits);
}

}  // namespace

Blur::Kernel append_kernel(double sigma, int size, int fields, int bits, Tables& tables) {
  const int radius = static_cast<int>(std::ceil(3 * sigma));
  std::vector<float> weights{1};
  std::vector<double> side{0};  // The sum of so many weights on one side.
  for (int distance = 1; distance <= radius; ++distance) {
    const double weight = std::exp(-0.5 * std::pow(distance / sigma, 2));
    // Not so small that a product is subnormal, which a CPU takes a hundred times as long over.
    weights.push_back(weight > 1e-12 ? static_cast<float>(with_significant_bits(weight, bits)) : 0);
    side.push_back(side.back() + weights.back());
  }
  weights.resize(std::max(radius, Blur::kNearRadius) + 1);
  std::vector<float> scales;
  for (int sample = 0; sample < size; ++sample) {
    const double sum = 1 + side[std::min(sample / fields, radius)] +
                       side[std::min((size - 1 - sample) / fields, radius)];
    scales.push_back(static_cast<float>(1 / sum));
  }
  scales.resize(scales.size() + Blur::kSpareScales);
  return {radius, tables.append(weights), tables.append(scales)};
}

Blur::Kernel append_coarse_kernel(double sigma, int size, int fields, int cell, Tables& tables) {
  const CellAxis axis{.size = size, .fields = fields, .cell = cell, .smooth = true};
  const int nodes = axis.nodes_around({0, size}).end;
  // Summing onto the nodes blurs a little too, and so does enlarging.
  const double variance = (sigma * sigma) - (((cell * cell) - 1) / 2.0);
  // The exact kernel ends within some node's cell, and that node counts in part.
  const double end = ((std::ceil(3 * sigma) + 0.5) / cell) + 0.5;
  const int radius = std::min(static_cast<int>(std::ceil(end)), nodes / fields) - 1;
  std::vector<float> weights;
  for (int knot = 0; knot <= radius; ++knot) {
    const double weight = std::exp(-0.5 * std::pow(knot * cell, 2) / variance);
    weights.push_back(static_cast<float>(weight * std::min(end - knot, 1.0)));
  }

  std::vector<int> totals(nodes);  // What each node sums to where all samples are 1.
  for (int node = 0; node < nodes; ++node) {
    const Span samples = axis.samples_of(node);
    for (int sample = samples.begin; sample < samples.end; sample += fields) {
      totals[node] += axis.weight(node, sample);
    }
  }
  std::vector<double> filtered(nodes);
  for (int node = 0; node < nodes; ++node) {
    for (int tap = -radius; tap <= radius; ++tap) {
      if (const int other = node + (tap * fields); other >= 0 && other < nodes) {
        filtered[node] += static_cast<double>(weights[std::abs(tap)]) * totals[other];
      }
    }
  }
  std::vector<float> scales;
  for (int sample = 0; sample < size; ++sample) {
    const auto [node, shares] = axis.place_of(sample, 1);
    const double sum = (filtered[node] * shares[0]) + (filtered[node + fields] * shares[1]) +
                       (filtered[node + (2 * fields)] * shares[2]);
    scales.push_back(static_cast<float>(1 / sum));
  }
  return {radius, tables.append(weights), tables.append(scales), cell};
}

}  // namespace cudafilters
