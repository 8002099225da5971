#include "transfer/tensor/dlpack.hpp"

#include <utility>

namespace cudafilters {
namespace {

/// All that one export owns. `Managed` is one of DLPack's two structures.
template <class Managed>
struct Export {
  std::shared_ptr<Tensor> tensor;
  TensorShape::Axes sides{};
  TensorShape::Axes strides{};
  Managed managed{};
};

template <class Managed>
Managed* manage(const std::shared_ptr<Tensor>& tensor) {
  const TensorShape& shape = tensor->shape();
  const Device* device = tensor->device();
  auto* owner = new Export<Managed>{tensor, shape.sides, shape.strides()};
  owner->managed.dl_tensor = {
      .data = tensor->bytes().data(),
      .device = device != nullptr ? DLDevice{kDLCUDA, device->index()} : DLDevice{kDLCPU, 0},
      .ndim = static_cast<int>(shape.sides.size()),
      .dtype = {.code = static_cast<std::uint8_t>(shape.has_floats ? kDLFloat : kDLUInt),
                .bits = static_cast<std::uint8_t>(8 * shape.sample_bytes),
                .lanes = 1},
      .shape = owner->sides.data(),
      .strides = owner->strides.data(),
      .byte_offset = 0};
  owner->managed.manager_ctx = owner;
  owner->managed.deleter = [](Managed* self) {
    delete static_cast<Export<Managed>*>(self->manager_ctx);
  };
  return &owner->managed;
}

}  // namespace

void* export_tensor(std::shared_ptr<Tensor> tensor, const ExportOptions& options) {
  const bool downloads = options.on_host && tensor->device() != nullptr;
  if (downloads) {
    tensor = tensor->copy_to_host();
  } else if (options.copy) {
    tensor = tensor->copy_to(tensor->store());
  }
  tensor->lend();
  if (!options.versioned) {
    return manage<DLManagedTensor>(tensor);
  }
  auto* managed = manage<DLManagedTensorVersioned>(tensor);
  managed->version = {.major = 1, .minor = 0};  // Whatever the header is, nothing later is used.
  managed->flags = downloads || options.copy ? DLPACK_FLAG_BITMASK_IS_COPIED : 0;
  return managed;
}

}  // namespace cudafilters
