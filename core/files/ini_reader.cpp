#include "core/files/ini_reader.hpp"

#include <array>
#include <optional>
#include <utility>

#include "core/files/text_file.hpp"
#include "core/files/words.hpp"

namespace cudafilters {
namespace {

// Only these are keys, so that a value such as "nan" cannot end a list unnoticed.
constexpr std::array<std::string_view, 8> kKeys{"width",       "height",        "camera matrix",
                                                "distortion",  "rectification", "projection",
                                                "translation", "rotation"};

std::string_view take_content(std::string_view& text) {
  const std::string_view line = take_line(text);
  return trimmed(line.substr(0, line.find('#')));
}

bool starts_camera(std::string_view line) {
  return same_name(line, "[image]");
}

/// Removes a key from the start of a line.
std::optional<std::string_view> take_key(std::string_view& line) {
  for (const std::string_view key : kKeys) {
    std::string_view rest = line;
    std::string_view words = key;
    bool matches = true;
    while (matches && !words.empty()) {
      matches = same_name(take_word(words), take_word(rest));
    }
    if (matches) {
      line = rest;
      return key;
    }
  }
  return std::nullopt;
}

class IniReader {
 public:
  explicit IniReader(const Origin& origin) : builder_(origin) {}

  Tree read(std::string_view text) && {
    builder_.add_scalar("cameras");
    builder_.open_list();
    for (int number = 1; !text.empty(); ++number) {
      builder_.set_line(number);
      read_line(take_content(text));
    }
    end_camera();
    builder_.close();
    return std::move(builder_).finish();
  }

 private:
  void read_line(std::string_view line) {
    if (starts_camera(line)) {
      end_camera();
      builder_.open_map();
      in_camera_ = true;
      return;
    }
    // The calibrator prints other things to its terminal first, and people copy them too.
    if (!in_camera_ || line.empty()) {
      return;
    }
    if (line.starts_with('[') && line.ends_with(']')) {
      end_value();
      return;
    }
    if (const std::optional<std::string_view> key = take_key(line)) {
      end_value();
      builder_.add_scalar(*key);
      builder_.open_list();
    } else if (builder_.in_map()) {
      builder_.refuse(in_quotes(line) + " is not a key of ROS's INI");
    }
    while (!line.empty()) {
      builder_.add_scalar(take_word(line));
    }
  }

  void end_value() {
    if (!builder_.in_map()) {
      builder_.close();
    }
  }

  void end_camera() {
    if (in_camera_) {
      end_value();
      builder_.close();
    }
  }

  Tree::Builder builder_;
  bool in_camera_ = false;
};

}  // namespace

bool is_ros_ini(std::string_view text) {
  while (!text.empty()) {
    if (starts_camera(take_content(text))) {
      return true;
    }
  }
  return false;
}

Tree read_ros_ini(const Origin& origin, std::string_view text) {
  return IniReader(origin).read(text);
}

}  // namespace cudafilters
