// The steps between a frame's samples and a tensor's. Both make a plane, a texel at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/image/orientation.hpp"
#include "core/image/texel.hpp"
#include "core/plan/task.hpp"

namespace cudafilters {

/// Turns a plane, and makes a float of each sample. Those come from a table, so each is rounded
/// once, and no backend needs arithmetic on halves.
struct ToFloats {
  static constexpr const char* kName = "make floats";

  Orientation orientation{};
  int width = 0;  ///< Of the input, in texels.
  int height = 0;
  int slots = 1;
  int level_bytes = 1;
  int float_bytes = 4;
  /// For each slot in turn, the bits of every level's float.
  const void* table = nullptr;

  void bind(const Task& task) { table = task.workspace.tables; }

  /// Calls `function(level_bytes, bits)`, with a constant and with a value of the floats' size.
  template <class Function>
  CUDAFILTERS_DEVICE_IF_CUDA void with_types(const Function& function) const {
    with_constant<1, 2>(level_bytes, [&](auto bytes) {
      if (float_bytes == 2) {
        function(bytes, std::uint16_t{});
      } else {
        function(bytes, std::uint32_t{});
      }
    });
  }
};

/// The output is aligned, and the input may be anywhere.
template <int LevelBytes, class Bits>
CUDAFILTERS_DEVICE_IF_CUDA void make_texel(const Job<ToFloats>& job, int x, int y,
                                           Constant<LevelBytes> /*level_bytes*/, Bits /*bits*/) {
  const ToFloats& step = job.step;
  const auto position = step.orientation.source({x, y}, step.width, step.height);
  const std::uint8_t* from = job.in[0].at(position.x * step.slots * LevelBytes, position.y);
  Bits* to = reinterpret_cast<Bits*>(job.out[0].at(0, y)) + (x * step.slots);
  for (int slot = 0; slot < step.slots; ++slot) {
    const Bits* floats = static_cast<const Bits*>(step.table) + (slot << (8 * LevelBytes));
    to[slot] = floats[load_bytes<LevelBytes>(from + (slot * LevelBytes))];
  }
}

struct Half {
  std::uint16_t bits;
};

/// Within 0..1. What is not a number is 0.
constexpr float clamped(float value) {
  return value > 0 ? std::min(value, 1.0F) : 0;
}

constexpr float clamped(Half half) {
  constexpr unsigned kOne = 0x3c00;
  constexpr unsigned kInfinity = 0x7c00;  // Those above it are negative, or not numbers.
  if (half.bits >= kOne) {
    return half.bits <= kInfinity ? 1 : 0;
  }
  const unsigned exponent = half.bits >> 10U;
  const unsigned fraction = half.bits & 0x3ffU;
  return static_cast<float>(exponent > 0 ? (fraction | 0x400U) << (exponent - 1) : fraction) *
         0x1p-24F;
}

/// Makes a plane from a tensor with any strides. The input's pitch is that of its rows.
struct FromTensor {
  static constexpr const char* kName = "gather samples";

  // In bytes.
  std::ptrdiff_t column_stride = 0;
  std::ptrdiff_t channel_stride = 0;
  int channels = 1;  ///< A slot past them is opaque.
  int slots = 1;
  int sample_bytes = 1;
  bool has_floats = false;  ///< If not, samples are levels already.
  int level_bytes = 1;

  /// Calls `function(level_bytes, sample)`, with a constant and with a value of the samples' type.
  template <class Function>
  CUDAFILTERS_DEVICE_IF_CUDA void with_types(const Function& function) const {
    with_constant<1, 2>(level_bytes, [&](auto bytes) {
      if (!has_floats) {
        function(bytes, std::conditional_t<bytes == 1, std::uint8_t, std::uint16_t>{});
      } else if (sample_bytes == 2) {
        function(bytes, Half{});
      } else {
        function(bytes, float{});
      }
    });
  }
};

/// The input is aligned, and the output may be anywhere.
template <int LevelBytes, class Sample>
CUDAFILTERS_DEVICE_IF_CUDA void make_texel(const Job<FromTensor>& job, int x, int y,
                                           Constant<LevelBytes> /*level_bytes*/,
                                           Sample /*sample*/) {
  constexpr unsigned kMax = (1U << (8 * LevelBytes)) - 1;
  const FromTensor& step = job.step;
  const std::uint8_t* from = job.in[0].at(0, y) + (x * step.column_stride);
  std::uint8_t* to = job.out[0].at(x * step.slots * LevelBytes, y);
  for (int slot = 0; slot < step.slots; ++slot) {
    unsigned level = kMax;
    if (slot < step.channels) {
      const Sample sample = *reinterpret_cast<const Sample*>(from + (slot * step.channel_stride));
      if constexpr (std::is_integral_v<Sample>) {
        level = sample;
      } else {
        // Twice the level, since adding a half to a float would round once more.
        level = (static_cast<unsigned>(clamped(sample) * (2.0F * kMax)) + 1) / 2;
      }
    }
    store_bytes<LevelBytes>(level, to + (slot * LevelBytes));
  }
}

}  // namespace cudafilters
