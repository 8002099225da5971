#pragma once

#include <new>
#include <source_location>
#include <stdexcept>
#include <string>

namespace cudafilters {

/// Where in our source a failure was found, for the debug text of its bus message.
struct Located {
  std::source_location where;
};

/// A failure whose message is written for the user. The elements post it on the bus.
class Error : public std::runtime_error, public Located {
 public:
  enum class Kind {
    bad_input,    ///< Caps, a buffer or a neighbour's pool that cannot be used.
    bad_setting,  ///< A property that cannot be honoured.
    no_gpu,       ///< No usable GPU; `backend=auto` goes on without one.
    gpu_failure,  ///< A CUDA call failed.
    no_file,      ///< There is nothing at a location.
    unreadable,   ///< A file or a server does not give its bytes.
    undecodable,  ///< Those bytes are damaged, cut short or no video.
    unwritable,
    disk_full,
    not_installed,  ///< An element or a codec is missing.
  };

  Error(Kind kind, const std::string& message,
        std::source_location where = std::source_location::current())
      : std::runtime_error(message), Located{where}, kind_(kind) {}

  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// Not an Error, since making one takes memory, and since it says nothing about the GPU's health.
class OutOfHostMemory : public std::bad_alloc, public Located {
 public:
  explicit OutOfHostMemory(std::source_location where = std::source_location::current())
      : Located{where} {}
};

[[noreturn]] inline void refuse_input(
    const std::string& reason, std::source_location where = std::source_location::current()) {
  throw Error(Error::Kind::bad_input, reason, where);
}

}  // namespace cudafilters
