#include "cuda/check.hpp"

#include <algorithm>
#include <string>
#include <string_view>

#include "cuda/driver.hpp"

namespace cudafilters::cuda {
namespace {

Error describe(const CallSite& site, const char* name, const char* text) {
  std::string_view file = site.where.file_name();
  file.remove_prefix(std::min(file.rfind("cuda/"), file.size()));
  return {Error::Kind::gpu_failure,
          std::string(site.call) + " failed: " + name + " (" + text + ") at " + std::string(file) +
              ":" + std::to_string(site.where.line()),
          site.where};
}

}  // namespace

std::optional<Error> failure_of(const CallSite& site, cudaError_t result) {
  if (result == cudaSuccess) {
    return std::nullopt;
  }
  return describe(site, cudaGetErrorName(result), cudaGetErrorString(result));
}

std::optional<Error> failure_of(const CallSite& site, CUresult result) {
  if (result == CUDA_SUCCESS) {
    return std::nullopt;
  }
  const char* name = nullptr;
  const char* text = nullptr;
  if (driver().cuGetErrorName(result, &name) != CUDA_SUCCESS ||
      driver().cuGetErrorString(result, &text) != CUDA_SUCCESS) {
    return describe(site, std::to_string(result).c_str(), "unknown to the driver");
  }
  return describe(site, name, text);
}

}  // namespace cudafilters::cuda
