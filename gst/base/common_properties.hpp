// What the elements and the two bins say alike about themselves.
#pragma once

#include <array>

#include "gst/base/property_table.hpp"
#include "gst/common/backend_choice.hpp"

namespace cudafilters {

constexpr const char* kAuthor = "The cudafilters authors";

inline constexpr std::array<GEnumValue, 4> kWantedBackends{
    choice(WantedBackend::automatic, "auto", "The GPU if one is usable, else the CPU"),
    choice(WantedBackend::cuda, "cuda", "The GPU, or an error"),
    choice(WantedBackend::cpu, "cpu", "The CPU")};
inline constexpr std::array<GEnumValue, 4> kActiveBackends{
    choice(ActiveBackend::none, "none", "Not started"),
    choice(ActiveBackend::cuda, "cuda", "The GPU"), choice(ActiveBackend::cpu, "cpu", "The CPU")};

constexpr PropertyInfo kBackendProperty{.name = "backend",
                                        .nick = "Backend",
                                        .blurb = "Where the pixel work is to run",
                                        .type_name = "GstCudaFiltersBackend",
                                        .values = kWantedBackends.data(),
                                        .flags = kSetBeforeStart};
constexpr PropertyInfo kActiveBackendProperty{.name = "active-backend",
                                              .nick = "Active backend",
                                              .blurb = "The backend that was chosen at start",
                                              .type_name = "GstCudaFiltersActiveBackend",
                                              .values = kActiveBackends.data(),
                                              .flags = kReadOnly};
constexpr PropertyInfo kDeviceProperty{.name = "cuda-device-id",
                                       .nick = "CUDA device ID",
                                       .blurb = "The GPU to use (-1 = any)",
                                       .low = -1,
                                       .high = G_MAXINT,
                                       .flags = kSetBeforeStart};

}  // namespace cudafilters
