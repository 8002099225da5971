#include "transfer/tensor/capsule.hpp"

#include "transfer/tensor/dlpack.hpp"

// From Python's stable ABI. They are weak, so the plugin needs Python neither to build nor to load,
// and any process that has a capsule has them.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::weak]] int PyCapsule_IsValid(void* capsule, const char* name);
[[gnu::weak]] void* PyCapsule_GetPointer(void* capsule, const char* name);
}
// NOLINTEND(readability-identifier-naming)

namespace cudafilters {
namespace {

template <class Managed>
void delete_if_named(void* capsule, const char* name) {
  if (PyCapsule_IsValid(capsule, name) != 0) {
    auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, name));
    managed->deleter(managed);
  }
}

}  // namespace

// A consumer renames the capsule.
void destroy_capsule(void* capsule) noexcept {
  delete_if_named<DLManagedTensor>(capsule, "dltensor");
  delete_if_named<DLManagedTensorVersioned>(capsule, "dltensor_versioned");
}

}  // namespace cudafilters
