#include "gst/elements/kernel/kernel_data.hpp"

#include <utility>

#include "core/files/text_file.hpp"
#include "core/ops/user_call.hpp"

namespace cudafilters {
namespace {

/// The bytes stay where they are, for as long as their owner lives.
template <class Owner>
SharedBytes share(std::shared_ptr<Owner> owner, const void* start, std::size_t size) {
  if (size == 0) {
    return nullptr;
  }
  const auto held = std::make_shared<std::pair<std::shared_ptr<Owner>, SharedBytes::element_type>>(
      std::move(owner), std::span(static_cast<const std::uint8_t*>(start), size));
  return {held, &held->second};
}

SharedBytes data_of(const std::shared_ptr<GBytes>& bytes) {
  gsize size = 0;
  const void* start = g_bytes_get_data(bytes.get(), &size);
  return share(bytes, start, size);
}

SharedBytes data_in(const std::string& path) {
  const auto contents = std::make_shared<const std::string>(
      read_file(Origin("the data in " + path), path, kMaxUserDataBytes));
  return share(contents, contents->data(), contents->size());
}

}  // namespace

void KernelData::set_bytes(const std::shared_ptr<GBytes>& bytes) {
  const std::scoped_lock lock(mutex_);
  if (bytes && g_bytes_get_size(bytes.get()) > kMaxUserDataBytes) {
    loader_.load([]() -> SharedBytes {
      Origin("the data")
          .refuse("it is larger than " + std::to_string(kMaxUserDataBytes >> 20) + " MiB");
    });
  } else {
    loader_.cancel();
    untaken_ = bytes ? data_of(bytes) : nullptr;
  }
}

void KernelData::set_location(const std::string& path) {
  loader_.load([path] { return data_in(path); });
}

void KernelData::refresh() {
  std::unique_lock lock(mutex_);
  std::optional<SharedBytes> bytes = std::exchange(untaken_, std::nullopt);
  lock.unlock();
  if (bytes) {
    current_ = std::move(*bytes);
  }
  if (std::optional<SharedBytes> file = loader_.take()) {
    current_ = std::move(*file);
  }
}

}  // namespace cudafilters
