#include "cuda/jit/user_source.hpp"

#include <cstdint>
#include <initializer_list>

namespace cudafilters::cuda {
namespace {

std::string braced(std::initializer_list<std::int64_t> values) {
  std::string text;
  for (const std::int64_t value : values) {
    text += (text.empty() ? "{" : ", ") + std::to_string(value);
  }
  return text + "}";
}

std::string flag(bool value) {
  return value ? "true" : "false";
}

std::string layout_source(const Layout& layout) {
  std::string text = "Layout{{{";
  for (const Component& each : layout.components.items) {
    text += braced({each.plane, each.step, each.bit, each.bits, each.max, each.unit, each.shift_x,
                    each.shift_y}) +
            ", ";
  }
  return text + "}}, Arrangement{" + std::to_string(static_cast<int>(layout.arrangement)) + "}, " +
         flag(layout.big_endian) + "}";
}

std::string kind_source(const Format& format) {
  return "Kind{" + layout_source(format.layout()) + ", " + flag(format.family() == Family::rgb) +
         ", " + flag(format.find('A').has_value()) + "}";
}

std::string define(const std::string& name, const std::string& value) {
  return "#define CUDAFILTERS_" + name + " " + value + "\n";
}

std::string quoted(const std::string& name) {
  std::string text = "\"";
  for (const char letter : name) {
    if (letter == '"' || letter == '\\') {
      text += '\\';
    }
    text += letter == '\n' || letter == '\r' ? ' ' : letter;
  }
  return text + '"';
}

}  // namespace

std::string program_source(const UserFunction& function, const UserShape& shape) {
  // Two newlines, in case the text ends in a backslash.
  return define("IN", kind_source(*shape.in)) + define("OUT", kind_source(*shape.out)) +
         define("CONVERTS", flag(shape.in != shape.out)) + define("RESIZES", flag(shape.resizes)) +
         define("HAS_RESULTS", flag(shape.has_results)) +
         "#include \"cuda/jit/user/column.cuh\"\nnamespace cudakernel {\n#line 1 " +
         quoted(function.name) + "\n" + function.text +
         "\n\n}\n#include \"cuda/jit/user/entry.cuh\"\n";
}

std::string explain_failure(const UserFunction& function, const std::string& log) {
  const std::string heading = "Cannot compile the function in " + function.name + ":\n";
  // An error before ours is in the user's own text, and is likely why there is no `pixel`.
  const auto marker = log.find("CUDAFILTERS_NO_PIXEL_FUNCTION");
  if (marker == std::string::npos) {
    return heading + log;
  }
  const auto marker_line = log.rfind('\n', marker) + 1;
  if (log.find("error") < marker_line) {
    return heading + log.substr(0, marker_line);
  }
  return heading + function.name +
         ": error: there is no function "
         "__device__ float4 pixel(const Frame& in, int x, int y, const Params& p)";
}

}  // namespace cudafilters::cuda
