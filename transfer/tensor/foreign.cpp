#include "transfer/tensor/foreign.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "core/error.hpp"

namespace cudafilters {
namespace {

struct Axis {
  std::int64_t size = 1;
  std::int64_t stride = 0;  ///< In samples.
};

/// Rows, columns and channels.
using Axes = std::array<Axis, 3>;

std::string shape_text(const DLTensor& tensor) {
  std::string text;
  for (const std::int64_t side : std::span(tensor.shape, std::max(tensor.ndim, 0))) {
    text += (text.empty() ? "" : ", ") + std::to_string(side);
  }
  return "The tensor's shape is (" + text + ")";
}

/// A last alpha or filler that a tensor lacks is opaque.
bool has_channels(const Format* format, std::int64_t channels) {
  if (format == nullptr) {
    return channels == 1 || channels == 3 || channels == 4;
  }
  const std::string_view texel = format->planes[0];
  return channels == format->plane_count() * std::ssize(texel) ||
         (channels == 3 && (texel.ends_with('A') || texel.ends_with('x')));
}

bool has_channels_first(const DLTensor& tensor, const Format* format) {
  const bool may_be_first = has_channels(format, tensor.shape[0]);
  const bool may_be_last = has_channels(format, tensor.shape[2]);
  if (!may_be_first && !may_be_last) {
    refuse_input(shape_text(tensor) + ", but its first or last side must be " +
                 (format != nullptr ? "the channels of " + std::string(format->name)
                                    : "1, 3 or 4 channels"));
  }
  if (may_be_first && may_be_last && format == nullptr) {
    refuse_input(shape_text(tensor) +
                 ", and its channels could be first or last. Name its format, as RGBP or RGB");
  }
  return may_be_first && (!may_be_last || format->plane_count() > 1);
}

/// In the order of the shape.
Axes axes_of(const DLTensor& tensor) {
  Axes axes;
  std::int64_t dense = 1;
  for (int axis = tensor.ndim - 1; axis >= 0; --axis) {
    if (tensor.shape[axis] < 1 || tensor.shape[axis] > kMaxSide) {
      refuse_input(shape_text(tensor) + ", but a side must be from 1 to " +
                   std::to_string(kMaxSide));
    }
    // A side of 1 may have any stride.
    const bool has_stride = tensor.strides != nullptr && tensor.shape[axis] > 1;
    axes[axis] = {tensor.shape[axis], has_stride ? tensor.strides[axis] : dense};
    dense *= tensor.shape[axis];
  }
  return axes;
}

const Format* usual_format(std::int64_t channels, bool are_first, bool is_deep) {
  if (channels == 1) {
    return find_format(is_deep ? "GRAY16_LE" : "GRAY8");
  }
  if (is_deep) {
    return find_format("RGBA64_LE");
  }
  return find_format(channels == 4 ? "RGBA" : are_first ? "RGBP" : "RGB");
}

std::optional<int> gpu_of(const DLDevice& device) {
  if (device.device_type == kDLCUDA || device.device_type == kDLCUDAManaged) {
    return device.device_id;
  }
  if (device.device_type != kDLCPU && device.device_type != kDLCUDAHost) {
    refuse_input("The tensor must be in host memory or on a CUDA GPU");
  }
  return std::nullopt;
}

}  // namespace

ForeignTensor ForeignTensor::from(const DLTensor& tensor, const Format* format) {
  const auto [code, bits, lanes] = tensor.dtype;
  const bool has_floats = code == kDLFloat && (bits == 16 || bits == 32);
  const bool has_levels = code == kDLUInt && (bits == 8 || bits == 16);
  if (lanes != 1 || (!has_floats && !has_levels)) {
    refuse_input("The tensor's type must be uint8, uint16, float16 or float32");
  }
  if (tensor.ndim != 2 && tensor.ndim != 3) {
    refuse_input(shape_text(tensor) +
                 ", but must be a height and a width, with any channels before or after them");
  }
  Axes axes = axes_of(tensor);
  const bool channels_first = tensor.ndim == 3 && has_channels_first(tensor, format);
  if (channels_first) {
    std::ranges::rotate(axes, axes.begin() + 1);
  }
  const auto& [rows, columns, channels] = axes;
  if (format == nullptr) {
    format = usual_format(channels.size, channels_first, !has_floats && bits == 16);
  }
  if (!has_channels(format, channels.size) || (!has_floats && format->depth != bits)) {
    refuse_input(shape_text(tensor) + " and its samples have " + std::to_string(bits) +
                 " bits, which is not " + std::string(format->name));
  }

  const int bytes = bits / 8;
  if (const auto address = reinterpret_cast<std::uintptr_t>(tensor.data);
      address == 0 || (address + tensor.byte_offset) % bytes != 0) {
    refuse_input("The tensor's samples are missing, or not aligned to their size");
  }
  return {{format, static_cast<int>(columns.size), static_cast<int>(rows.size)},
          {static_cast<int>(channels.size), bytes, has_floats, rows.stride * bytes,
           columns.stride * bytes, channels.stride * bytes},
          static_cast<std::uint8_t*>(tensor.data) + tensor.byte_offset,
          gpu_of(tensor.device)};
}

}  // namespace cudafilters
