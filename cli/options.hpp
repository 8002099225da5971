#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace cudafilters::cli {

using Time = std::chrono::nanoseconds;

/// What a picture is scaled to fit inside. A side of 0 is free.
struct Box {
  int width = 0;
  int height = 0;
};

struct Options {
  enum class Task { convert, check, version };

  Task task = Task::convert;
  std::string input;
  std::string output;
  std::vector<std::string> filters;

  std::optional<Box> size;
  Time start{};
  std::optional<Time> duration;
  int quality = 75;
  bool hdr = false;
  bool sound = true;
  bool tags = true;
  std::optional<std::string> backend;
  bool overwrite = false;
  bool quiet = false;
  std::optional<std::string> extension;  ///< With its dot.
  int jobs = 1;
};

/// Throws `WrongUse`. For --help, it prints that and exits.
Options parse_options(int count, char** arguments);

}  // namespace cudafilters::cli
