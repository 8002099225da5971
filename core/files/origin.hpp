#pragma once

#include <source_location>
#include <string>
#include <utility>

#include "core/error.hpp"

namespace cudafilters {

/// The file or the property that some text came from, for refusing it by name.
class Origin {
 public:
  /// `subject` follows "Cannot use", as in "the function in blur.cu".
  explicit Origin(std::string subject) : subject_(std::move(subject)) {}

  [[nodiscard]] Origin at_line(int line) const {
    return Origin(subject_ + ": line " + std::to_string(line));
  }

  [[noreturn]] void refuse(const std::string& reason,
                           std::source_location where = std::source_location::current()) const {
    throw Error(Error::Kind::bad_setting, "Cannot use " + subject_ + ": " + reason, where);
  }

 private:
  std::string subject_;
};

}  // namespace cudafilters
