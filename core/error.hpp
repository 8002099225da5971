#pragma once

#include <stdexcept>
#include <string>

namespace cudafilters {

/// A failure whose message is written for the user. The elements post it on the bus.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    bad_input,    ///< Caps or a buffer that cannot be processed.
    bad_setting,  ///< A property that cannot be honoured.
    no_gpu,       ///< No usable GPU; `backend=auto` goes on without one.
    gpu_failure,  ///< A CUDA call failed.
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace cudafilters
