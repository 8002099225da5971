// Makes a test's input with FFmpeg, in a process of its own.
#pragma once

#include <glib.h>

#include <string>

#include "gst/common/handles.hpp"

namespace test {

inline bool has_ffmpeg() {
  return cudafilters::Owned<gchar>(g_find_program_in_path("ffmpeg")) != nullptr;
}

/// `options` are split as a shell would. FFmpeg prints the cause of a failure itself.
[[nodiscard]] inline bool write_with_ffmpeg(const std::string& options, const std::string& path) {
  const std::string line = "ffmpeg -nostdin -v error -y " + options + ' ' +
                           cudafilters::Owned<gchar>(g_shell_quote(path.c_str())).get();
  gint status = 0;
  return g_spawn_command_line_sync(line.c_str(), nullptr, nullptr, &status, nullptr) != FALSE &&
         status == 0;
}

}  // namespace test
