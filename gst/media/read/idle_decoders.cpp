#include "gst/media/read/idle_decoders.hpp"

#include <algorithm>
#include <list>
#include <mutex>
#include <utility>

namespace cudafilters::media {
namespace {

constexpr std::size_t kMostIdle = 2;

struct Idle {
  std::mutex mutex;
  std::list<std::unique_ptr<GpuDecoder>> decoders;  // Newest first.
};

/// The registry owns it. A static destructor would close decoders after CUDA has shut down.
Idle& idle() {
  static Idle* const all = [] {
    auto* made = new Idle;
    g_object_set_data_full(G_OBJECT(gst_registry_get()), "cudafilters-idle-decoders", made,
                           [](gpointer own) { delete static_cast<Idle*>(own); });
    return made;
  }();
  return *all;
}

}  // namespace

void keep_idle(std::unique_ptr<GpuDecoder> decoder) {
  decoder->leave_stream();
  std::unique_ptr<GpuDecoder> oldest;  // Closed after the unlocking.
  const std::scoped_lock lock(idle().mutex);
  auto& decoders = idle().decoders;
  decoders.push_front(std::move(decoder));
  if (decoders.size() > kMostIdle) {
    oldest = std::move(decoders.back());
    decoders.pop_back();
  }
}

std::unique_ptr<GpuDecoder> take_idle(const std::string& kind) {
  const std::scoped_lock lock(idle().mutex);
  auto& decoders = idle().decoders;
  const auto found = std::ranges::find(decoders, kind, &GpuDecoder::kind);
  if (found == decoders.end()) {
    return nullptr;
  }
  std::unique_ptr<GpuDecoder> decoder = std::move(*found);
  decoders.erase(found);
  return decoder;
}

}  // namespace cudafilters::media
