#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>

namespace cudafilters::cli {

/// The command was used wrongly, and exits with 2. After any other exception it exits with 1.
struct WrongUse : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void say(const std::string& line) {
  std::fputs((line + "\n").c_str(), stdout);
}

inline void complain(const std::string& sentence) {
  std::fputs(("cudafilters: " + sentence + "\n").c_str(), stderr);
}

}  // namespace cudafilters::cli
