#include "core/ops/tensor.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <utility>

#include "core/error.hpp"
#include "core/ops/flip.hpp"
#include "core/steps/tensor_samples.hpp"

namespace cudafilters {
namespace {

int slots_of(const Format& format) {
  return static_cast<int>(format.planes[0].size());
}

/// The nearest, and the even one on a tie.
std::uint16_t half_bits(double value) {
  constexpr double kPastTheLargest = 65536;  // Its bits are infinity's.
  const double size = std::min(std::abs(value), kPastTheLargest);
  const int exponent = std::ilogb(std::max(size, 0x1p-14));
  const auto steps = static_cast<int>(std::nearbyint(std::ldexp(size, 10 - exponent)));
  return (std::signbit(value) ? 0x8000 : 0) + ((exponent + 14) << 10) + steps;
}

std::uint32_t single_bits(double value) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

void check(const char* name, const std::vector<double>& numbers, const Format& format) {
  const int channels = format.plane_count() * slots_of(format);
  if (numbers.size() > 1 && std::cmp_not_equal(numbers.size(), channels)) {
    throw Error(Error::Kind::bad_setting,
                std::string(name) + " has " + std::to_string(numbers.size()) + " numbers, but " +
                    std::string(format.name) + " needs 1" +
                    (channels > 1 ? " or " + std::to_string(channels) : ""));
  }
}

template <class Bits>
SharedBytes float_table(const Format& format, int plane, const FloatScale& scale,
                        Bits (*bits_of)(double)) {
  std::vector<Bits> floats;
  for (int slot = 0; slot < slots_of(format); ++slot) {
    const auto own = [&](const std::vector<double>& numbers, double usual) {
      return numbers.empty() ? usual : numbers[numbers.size() > 1 ? plane + slot : 0];
    };
    const double mean = own(scale.mean, 0);
    const double deviation = own(scale.deviation, 1);
    const std::uint32_t max = format.max();
    for (std::uint32_t level = 0; level <= max; ++level) {
      floats.push_back(bits_of(((static_cast<double>(level) / max) - mean) / deviation));
    }
  }
  Tables tables;
  tables.append(floats);
  return std::move(tables).share();
}

/// Whether each row of the tensor is a row of the picture as it is. A copy is then nine times as
/// fast as a gather on the CPU.
bool has_same_rows(const TensorLayout& in, const Format& format) {
  const int slots = slots_of(format);
  return !in.has_floats && in.channels == format.plane_count() * slots &&
         in.column_stride == std::ptrdiff_t{slots} * in.sample_bytes &&
         (slots == 1 || in.channel_stride == in.sample_bytes);
}

}  // namespace

Operation float_operation(const Picture& in, Orientation orientation, const FloatScale& scale) {
  const Format& format = *in.format;
  check("mean", scale.mean, format);
  check("std", scale.deviation, format);
  if (std::ranges::find(scale.deviation, 0.0) != scale.deviation.end()) {
    throw Error(Error::Kind::bad_setting, "std must not be 0");
  }
  const ToFloats step{.orientation = orientation,
                      .width = in.width,
                      .height = in.height,
                      .slots = slots_of(format),
                      .level_bytes = format.depth / 8,
                      .float_bytes = scale.float_bytes};
  const Rect target = orientation.turn(in.bounds(), in.width, in.height);
  const int texel_bytes = step.slots * step.float_bytes;
  Operation operation{in.geometry(), {.plane_count = format.plane_count()}, {}};
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    operation.output.planes[plane] = {target.width * texel_bytes, target.height};
    operation.passes.push_back(
        {.step = step,
         .inputs = {{{Use::input}, {plane}, turned_rows(in.extent(plane), orientation)}},
         .output = {{Use::output}, {plane}, same_texels(texel_bytes)},
         .target = target,
         .cuts = {.by_columns = orientation.transpose},
         .tables = scale.float_bytes == 2 ? float_table(format, plane, scale, half_bits)
                                          : float_table(format, plane, scale, single_bits)});
  }
  if (operation.output.bytes() > kMaxFrameBytes) {
    refuse_input("As floats, a frame of " + std::to_string(in.width) + "x" +
                 std::to_string(in.height) + " is larger than the limit of 1 GiB");
  }
  return operation;
}

Operation gather_operation(const TensorLayout& in, const Picture& out) {
  const Format& format = *out.format;
  if (has_same_rows(in, format)) {
    return copy_operation(out);
  }
  constexpr int kCostOfGathering = 10;
  Operation operation{out.geometry(), out.geometry(), {}};
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const Footprint texels = same_texels(format.texel_bytes(plane));
    operation.passes.push_back({.step = FromTensor{.column_stride = in.column_stride,
                                                   .channel_stride = in.channel_stride,
                                                   .channels = in.channels,
                                                   .slots = slots_of(format),
                                                   .sample_bytes = in.sample_bytes,
                                                   .has_floats = in.has_floats,
                                                   .level_bytes = format.depth / 8},
                                .inputs = {{{Use::input}, {plane}, texels}},
                                .output = {{Use::output}, {plane}, texels},
                                .target = out.bounds(),
                                .cost = kCostOfGathering});
  }
  return operation;
}

Planes gathered_planes(const TensorLayout& in, const Picture& out, std::uint8_t* first) {
  Planes planes{};
  for (int plane = 0; plane < out.format->plane_count(); ++plane) {
    planes[plane] = {first + (plane * in.channel_stride), in.row_stride};
  }
  return planes;
}

}  // namespace cudafilters
