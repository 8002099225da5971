#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "core/plan/tables.hpp"
#include "gst/base/loader.hpp"
#include "gst/common/handles.hpp"

namespace cudafilters {

/// Holds cudakernel's `data` or `data-location`. Bytes reach the very next frame, and a file is
/// read by a Loader.
class KernelData {
 public:
  // On any thread. A null value only clears a setting of its own kind. The setters are true if they
  // replaced one of the other kind.

  bool set_bytes(GBytes* bytes);
  bool set_location(const char* path);
  [[nodiscard]] Owned<GBytes> bytes() const;
  [[nodiscard]] std::optional<std::string> location() const;

  // On the streaming thread, or when there is none.

  /// Takes up a new setting, and until `play` throws if that is bad.
  void refresh();
  [[nodiscard]] const SharedBytes& current() const { return current_; }
  void play(const Reporter& reporter) { loader_.play(reporter); }
  void stop() noexcept { loader_.stop(); }

 private:
  mutable std::mutex mutex_;  // Guards these three.
  Owned<GBytes> bytes_;
  std::optional<std::string> location_;
  std::optional<SharedBytes> untaken_;
  Loader<SharedBytes> loader_;
  SharedBytes current_;
};

}  // namespace cudafilters
