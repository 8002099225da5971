#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "core/plan/tables.hpp"
#include "gst/base/loader.hpp"
#include "gst/common/handles.hpp"

namespace cudafilters {

/// What cudakernel's `data` or `data-location` gives. Bytes reach the very next frame, and a file
/// is read by a Loader.
class KernelData {
 public:
  // On any thread.

  /// Null stands for no data.
  void set_bytes(const std::shared_ptr<GBytes>& bytes);
  void set_location(const std::string& path);

  // On the streaming thread, or when there is none.

  /// Takes up a new setting, and until `play` throws if that is bad.
  void refresh();
  [[nodiscard]] const SharedBytes& current() const { return current_; }
  void play(const Reporter& reporter) { loader_.play(reporter); }
  void stop() noexcept { loader_.stop(); }

 private:
  std::mutex mutex_;  // Guards the next.
  std::optional<SharedBytes> untaken_;
  Loader<SharedBytes> loader_;
  SharedBytes current_;
};

}  // namespace cudafilters
