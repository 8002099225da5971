#pragma once

#include <cstddef>
#include <vector>

#include "core/plan/operation.hpp"
#include "core/steps/user_call.hpp"

namespace cudafilters {

constexpr std::size_t kMaxUserDataBytes = std::size_t{256} << 20;
constexpr int kMaxUserRegions = 4096;

/// What a function gets beside its frames and its values. What it lacks costs its frame nothing.
struct UserExtras {
  /// Whether the last operation kept a previous frame of the same kind and size, on this device.
  bool has_previous = false;
  SharedBytes data;
  std::vector<Rect> regions;
  bool has_results = false;  ///< They are `kMaxUserResults` floats.
};

/// The call's own members for the extras are filled in here.
Operation user_operation(UserCall call, const UserExtras& extras);

}  // namespace cudafilters
