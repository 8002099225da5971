#include "tests/support/tensors.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace test {

TensorPtr pull_tensor(const Pipeline& pipeline) {
  constexpr GstClockTime kSlice = 5 * GST_MSECOND;
  GstElement* sink = pipeline.element("cudatensorsink");
  DLManagedTensor* tensor = nullptr;
  for (GstClockTime waited = 0; waited < 60 * GST_SECOND; waited += kSlice) {
    g_signal_emit_by_name(sink, "try-pull-tensor", kSlice, 0U, &tensor);
    if (tensor != nullptr || gst_app_sink_is_eos(GST_APP_SINK(sink)) != FALSE ||
        !pipeline.errors().empty()) {
      break;
    }
  }
  return TensorPtr(tensor);
}

void* export_from(GstElement* sink, GstBuffer* buffer, guint flags) {
  GError* error = nullptr;
  void* tensor = nullptr;
  g_signal_emit_by_name(sink, "export-tensor", buffer, flags, &error, &tensor);
  if (tensor == nullptr) {
    const std::unique_ptr<GError, decltype(&g_error_free)> owned(error, g_error_free);
    throw std::runtime_error(error->message);
  }
  return tensor;
}

std::span<std::uint8_t> bytes_of(const DLTensor& tensor) {
  std::int64_t samples = 1;
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    samples += (tensor.shape[axis] - 1) * tensor.strides[axis];
  }
  return {static_cast<std::uint8_t*>(tensor.data) + tensor.byte_offset,
          static_cast<std::size_t>(samples * tensor.dtype.bits / 8)};
}

TensorConsumer::TensorConsumer(std::shared_ptr<cudafilters::Device> device)
    : device_(std::move(device)),
      stream_(device_ ? device_->create_stream() : nullptr, {device_.get()}) {}

Image TensorConsumer::read(const DLTensor& tensor, const Spec& spec) const {
  const bool planar = spec.plane_count() > 1;
  const std::array<std::int64_t, 3> sides =
      planar ? std::array<std::int64_t, 3>{spec.components(), spec.height, spec.width}
             : std::array<std::int64_t, 3>{spec.height, spec.width, spec.components()};
  if (!std::ranges::equal(std::span(tensor.shape, tensor.ndim), sides) ||
      tensor.dtype.code != kDLUInt || tensor.dtype.bits != spec.depth() ||
      tensor.dtype.lanes != 1) {
    throw std::runtime_error("the tensor's shape or type is not that of " + spec.caps());
  }

  const std::span<const std::uint8_t> stored = bytes_of(tensor);
  Bytes bytes(stored.size());
  if (tensor.device.device_type == kDLCPU) {
    std::ranges::copy(stored, bytes.begin());
  } else {
    device_->copy(stored, bytes.data(), stream_.get());
    device_->finish_stream(stream_.get());
  }

  const int sample_bytes = spec.depth() / 8;
  Layout layout;
  for (int plane = 0; plane < spec.plane_count(); ++plane) {
    layout.offset[plane] = plane * tensor.strides[0] * sample_bytes;
    layout.stride[plane] = static_cast<gint>(tensor.strides[planar ? 1 : 0] * sample_bytes);
  }
  return Image::read(spec, bytes.data(), layout);
}

void TensorConsumer::erase(const DLTensor& tensor) const {
  if (tensor.device.device_type == kDLCPU) {
    std::ranges::fill(bytes_of(tensor), 0);
  } else {
    device_->clear(bytes_of(tensor), stream_.get());
  }
}

}  // namespace test
