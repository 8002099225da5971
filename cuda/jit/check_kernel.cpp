// cudafilters-check-kernel: compiles cudakernel functions, and needs no GPU.
#include <charconv>
#include <exception>
#include <iostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/jit/nvrtc_program.hpp"

namespace {

constexpr const char* kUsage =
    "Usage: cudafilters-check-kernel [--arch=N] FILE...\n"
    "Compiles each cudakernel function, and prints its errors and warnings. It needs no GPU.\n"
    "  --arch=N  the GPU's compute capability, such as 90 for 9.0. The default is 75.\n";
constexpr int kBadUsage = 2;

bool compiles(const std::string& path, int architecture) {
  using namespace cudafilters;  // NOLINT(google-build-using-namespace)
  try {
    // A function never sees the format, so one stands for all.
    const Format* format = find_format("RGBA");
    const std::string warnings =
        cuda::run_nvrtc(UserFunction::from_file(path), {format, format}, architecture).warnings;
    if (!warnings.empty()) {
      std::cerr << warnings << '\n';
    }
    return true;
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return false;
  }
}

bool read_architecture(std::string_view word, int& architecture) {
  constexpr std::string_view kOption = "--arch=";
  if (!word.starts_with(kOption)) {
    return false;
  }
  const char* end = word.data() + word.size();
  return std::from_chars(word.data() + kOption.size(), end, architecture) ==
         std::from_chars_result{end, {}};
}

}  // namespace

int main(int argc, char** argv) {
  int architecture = 75;
  std::vector<std::string> paths;
  for (const std::string_view word : std::span(argv + 1, argv + argc)) {
    if (word == "--help" || word == "-h") {
      std::cout << kUsage;
      return 0;
    }
    if (!word.starts_with('-')) {
      paths.emplace_back(word);
    } else if (!read_architecture(word, architecture)) {
      std::cerr << "Cannot use the option " << word << '\n' << kUsage;
      return kBadUsage;
    }
  }
  if (paths.empty()) {
    std::cerr << kUsage;
    return kBadUsage;
  }
  bool all_compile = true;
  for (const std::string& path : paths) {
    all_compile = compiles(path, architecture) && all_compile;
  }
  return all_compile ? 0 : 1;
}
