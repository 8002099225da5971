#pragma once

#include <glib.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "gst/common/handles.hpp"

namespace test {

class ScratchDirectory {
 public:
  ScratchDirectory()
      : path_(cudafilters::Owned<gchar>(g_dir_make_tmp("cudafilters-XXXXXX", nullptr)).get()) {}
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string path(const std::string& name = "") const { return path_ / name; }

  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& text) const {
    std::ofstream(path(name), std::ios::binary) << text;
    return path(name);
  }

 private:
  std::filesystem::path path_;
};

/// Set by the build, and overridden where the tests run away from their checkout.
inline std::string example_kernel(const std::string& name) {
  const char* root = g_getenv("CUDAFILTERS_SOURCE_DIR");
  return std::string(root != nullptr ? root : SOURCE_DIR) + "/docs/examples/kernels/" + name;
}

}  // namespace test
