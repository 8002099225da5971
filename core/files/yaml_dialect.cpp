#include "core/files/yaml_dialect.hpp"

#include <algorithm>
#include <cstddef>

#include "core/files/text_file.hpp"
#include "core/files/words.hpp"

namespace cudafilters {
namespace {

constexpr std::size_t kTabWidth = 4;

bool is_key_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_' || letter == '-';
}

/// `ros2 topic echo` prints notices, such as of a lost message, ahead of a message's header.
int count_notices(std::string_view text) {
  for (int count = 0; !text.empty(); ++count) {
    const std::string_view line = take_line(text);
    const std::string_view key = line.substr(0, line.find(':'));
    if (key != line && key != "WARNING" && std::ranges::all_of(key, is_key_letter)) {
      return key == "header" ? count : 0;
    }
  }
  return 0;
}

/// YAML forbids tabs in indentation.
void move_indentation(std::string_view& line, std::string& yaml) {
  std::size_t column = 0;
  for (; line.starts_with(' ') || line.starts_with('\t'); line.remove_prefix(1)) {
    column += line.front() == ' ' ? 1 : kTabWidth - column % kTabWidth;
  }
  if (!line.empty()) {
    yaml.append(column, ' ');
  }
}

/// OpenCV writes no space after the keys of `{ x:1, y:[ 2 ] }`, and escapes apostrophes.
void append_opencv_line(std::string_view line, std::string& yaml) {
  enum class Place { before_key, in_key, elsewhere };
  Place place = Place::before_key;
  for (; !line.empty(); line.remove_prefix(1)) {
    const char letter = printable(line.front());
    if (!line.starts_with("\\'")) {
      yaml += letter;
    }
    if (letter == ':' && place == Place::in_key) {
      yaml += ' ';
    }
    if (letter == '{' || letter == ',') {
      place = Place::before_key;
    } else if (place != Place::elsewhere && is_key_letter(letter)) {
      place = Place::in_key;
    } else if (place != Place::before_key || letter != ' ') {
      place = Place::elsewhere;
    }
  }
}

}  // namespace

std::string strict_yaml(std::string_view text) {
  std::string yaml;
  yaml.reserve(text.size() + 1);
  bool is_opencv = text.starts_with("%YAML");
  for (int notices = is_opencv ? 0 : count_notices(text); notices > 0; --notices) {
    take_line(text);
    yaml += '\n';
  }
  while (!text.empty()) {
    std::string_view line = take_line(text);
    // Directives become comments: OpenCV's `%YAML:1.0` is malformed, and libyaml takes quadratic
    // time over many a `%TAG`.
    if (line.starts_with('%')) {
      is_opencv = is_opencv || line.starts_with("%YAML");
      yaml += '#';
    }
    move_indentation(line, yaml);
    if (line.starts_with("//")) {
      yaml += '#';  // A comment in OpenCV's JSON.
    }
    if (is_opencv) {
      append_opencv_line(line, yaml);
    } else {
      for (const char letter : line) {
        yaml += printable(letter);
      }
    }
    yaml += '\n';
  }
  return yaml;
}

}  // namespace cudafilters
