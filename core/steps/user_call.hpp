// The step that runs a user's kernel over a whole frame.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/image/picture.hpp"
#include "core/plan/tables.hpp"
#include "core/steps/user_kernel.hpp"

namespace cudafilters {

constexpr int kUserValueCount = 16;
constexpr int kMaxUserResults = 1024;

/// Which frame a function sees as the previous one.
enum class Previous { none, input, output };

struct UserCall {
  static constexpr const char* kName = "the user's function";
  /// Among the pass's inputs, after the frame. They may have no planes.
  static constexpr int kPreviousInput = 1;
  static constexpr int kDataInput = 2;

  std::shared_ptr<const UserKernel> kernel;
  Picture in;
  Picture out;
  double time = 0;
  std::uint64_t frame = 0;
  std::array<float, kUserValueCount> values{};
  Previous previous = Previous::none;
  std::size_t data_size = 0;
  Table<Rect> regions;
  int region_count = 0;
};

}  // namespace cudafilters
