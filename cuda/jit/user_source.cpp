#include "cuda/jit/user_source.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <string_view>

namespace cudafilters::cuda {
namespace {

std::string braced(std::initializer_list<int> values) {
  std::string text;
  for (const int value : values) {
    text += (text.empty() ? "{" : ", ") + std::to_string(value);
  }
  return text + "}";
}

/// An initialiser for `user::Channel`.
std::string channel_source(const Format& format, char channel) {
  const auto position = format.find(channel);
  if (!position) {
    return "{}";
  }
  const TexelShape shape = shape_of(format.packing(position->plane));
  const int bytes = word_bytes(format);
  const int max = static_cast<int>(format.max());
  if (bytes == 4) {
    const int shift = position->slot * shape.slot_bits;
    return braced(
        {0, 0, 4, 4, shift, std::min(max, static_cast<int>(0xffffffffU >> shift & 0xffff))});
  }
  const int step = channel == 'Y' && format.is_packed_422() ? 2 : shape.bytes;
  return braced({position->plane, position->slot * bytes, step, bytes, format.word().shift, max});
}

std::string layout_source(const Format& format) {
  const bool rgb = format.family() == Family::rgb;
  const bool alpha = format.find('A').has_value();
  std::string text = "Layout{";
  for (const char channel : std::string(rgb ? "RGB" : "YUV") + (alpha ? 'A' : 'x')) {
    text += channel_source(format, channel) + ", ";
  }
  for (const bool flag : {rgb, alpha, format.word().big_endian}) {
    text += flag ? "true, " : "false, ";
  }
  return text + std::to_string(format.chroma.x) + ", " + std::to_string(format.chroma.y) + "}";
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

/// "(12)" for the first line that declares something called `pixel`, or nothing.
std::string line_of_pixel(std::string_view text) {
  constexpr std::string_view kName = "pixel";
  for (auto at = text.find(kName); at != std::string_view::npos; at = text.find(kName, at + 1)) {
    const auto next = text.find_first_not_of(" \t\n", at + kName.size());
    const bool starts_word = at == 0 || std::isspace(static_cast<unsigned char>(text[at - 1])) != 0;
    if (starts_word && next != std::string_view::npos && text[next] == '(') {
      return "(" + std::to_string(1 + std::ranges::count(text.substr(0, at), '\n')) + ")";
    }
  }
  return "";
}

}  // namespace

int word_bytes(const Format& format) {
  if (format.plane_count() == 1 && format.texel_bytes(0) == 4 && !format.is_packed_422()) {
    return 4;
  }
  return format.depth > 8 ? 2 : 1;
}

std::string program_source(const UserFunction& function, const Format& format) {
  // Two newlines, in case the text ends in a backslash.
  return "#define CUDAFILTERS_LAYOUT " + layout_source(format) +
         "\n#include \"cuda/jit/user/frame.cuh\"\n#line 1 " + quoted(function.name) + "\n" +
         function.text + "\n\n#include \"cuda/jit/user/entry.cuh\"\n";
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
  const std::string line = line_of_pixel(function.text);
  return heading + function.name + line +
         (line.empty() ? ": error: there is no function called pixel"
                       : ": error: pixel has the wrong signature") +
         "; it must be __device__ float4 pixel(const Frame& in, int x, int y, const Params& p)";
}

}  // namespace cudafilters::cuda
