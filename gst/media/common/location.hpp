#pragma once

#include <string>

namespace cudafilters::media {

/// Where frames come from.
struct Location {
  enum class Kind { file, camera, web, live_stream };

  Kind kind = Kind::file;
  std::string address;  ///< A path, or for a server its URI.
  std::string name;     ///< For messages, so with no password.

  [[nodiscard]] bool is_live() const { return kind == Kind::camera || kind == Kind::live_stream; }

  /// From a path or a URI. Throws if it is a file that is missing, empty or not for us to read.
  static Location find(const std::string& text);
};

}  // namespace cudafilters::media
