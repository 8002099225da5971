// The application's side of cudatensorsink.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "tests/support/pipeline.hpp"
#include "transfer/device.hpp"
#include "transfer/tensor/dlpack.hpp"

namespace test {

// The signals' flags, which are public and so must keep these values.
constexpr guint kVersionedTensor = 1;
constexpr guint kCopiedTensor = 2;
constexpr guint kHostTensor = 4;

struct RunDeleter {
  template <class Managed>
  void operator()(Managed* tensor) const {
    tensor->deleter(tensor);
  }
};
using TensorPtr = std::unique_ptr<DLManagedTensor, RunDeleter>;
using VersionedTensorPtr = std::unique_ptr<DLManagedTensorVersioned, RunDeleter>;

/// Null at EOS, or after an error.
TensorPtr pull_tensor(const Pipeline& pipeline);
/// Throws the signal's error.
void* export_from(GstElement* sink, GstBuffer* buffer, guint flags);

std::span<std::uint8_t> bytes_of(const DLTensor& tensor);

/// Uses tensors on a stream of its own, as a model does.
class TensorConsumer {
 public:
  /// `device` is null where there are only tensors in host memory.
  explicit TensorConsumer(std::shared_ptr<cudafilters::Device> device);

  /// Goes by the tensor's own type and strides, and throws if its shape is not that of the spec.
  [[nodiscard]] Image read(const DLTensor& tensor, const Spec& spec) const;
  void erase(const DLTensor& tensor) const;

 private:
  std::shared_ptr<cudafilters::Device> device_;
  cudafilters::Stream stream_;
};

}  // namespace test
