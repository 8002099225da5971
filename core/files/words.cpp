#include "core/files/words.hpp"

#include <charconv>
#include <cmath>
#include <cstddef>

namespace cudafilters {
namespace {

bool is_blank(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

char lower_case(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

void skip_separators(std::string_view& name) {
  while (!name.empty() && (name.front() == '_' || name.front() == ' ')) {
    name.remove_prefix(1);
  }
}

}  // namespace

std::string_view take_word(std::string_view& text) {
  text = trimmed(text);
  std::size_t length = 0;
  while (length < text.size() && !is_blank(text[length])) {
    ++length;
  }
  const std::string_view word = text.substr(0, length);
  text.remove_prefix(length);
  return word;
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_blank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (bool more = !trimmed(text).empty(); more;) {
    const std::size_t end = text.find(separator);
    parts.push_back(trimmed(text.substr(0, end)));
    more = end != std::string_view::npos;
    text.remove_prefix(more ? end + 1 : 0);
  }
  return parts;
}

bool same_name(std::string_view one, std::string_view other) {
  while (true) {
    skip_separators(one);
    skip_separators(other);
    if (one.empty() || other.empty()) {
      return one.empty() && other.empty();
    }
    if (lower_case(one.front()) != lower_case(other.front())) {
      return false;
    }
    one.remove_prefix(1);
    other.remove_prefix(1);
  }
}

std::optional<double> to_number(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) {
    word.remove_prefix(1);
  }
  double number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc() || end != word.data() + word.size() || !std::isfinite(number)) {
    return std::nullopt;
  }
  return number;
}

std::optional<int> to_whole_number(std::string_view word, int low, int high) {
  const std::optional<double> number = to_number(word);
  if (!number || *number < low || *number > high || *number != std::floor(*number)) {
    return std::nullopt;
  }
  return static_cast<int>(*number);
}

std::string why_no_number(std::string_view word) {
  const std::size_t comma = word.find(',');
  const bool has_decimal_comma = comma != std::string_view::npos && comma + 1 < word.size();
  return std::string(" is not a finite number") +
         (has_decimal_comma ? "; use a point for decimals" : "");
}

char printable(char letter) {
  if (letter == '\t') {
    return ' ';
  }
  return letter >= ' ' && letter <= '~' ? letter : '?';
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kMaxLetters = 40;
  std::string shown = "\"";
  for (const char letter : text.substr(0, kMaxLetters)) {
    shown += printable(letter);
  }
  return shown + (text.size() > kMaxLetters ? "...\"" : "\"");
}

}  // namespace cudafilters
