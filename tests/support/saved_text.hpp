// One text as different editors save it, and as accidents leave it.
#pragma once

#include <cstddef>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace test {

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

inline std::string repeated(std::string_view text, int count) {
  std::string all;
  for (int done = 0; done < count; ++done) {
    all += text;
  }
  return all;
}

/// Copies that mean the same, line for line, of a text that ends in a newline.
inline std::vector<std::string> saved_copies(const std::string& text) {
  const bool is_xml = text.starts_with('<');
  return {text,
          replaced(text, "\n", "\r\n"),
          replaced(text, "\n", "\r"),
          replaced(text, "\n", " \t\n"),
          replaced(text, "\n", is_xml ? " <!-- caf\xe9 -->\n" : " # caf\xe9, in Latin-1\n"),
          replaced(text, " ", "\t"),
          replaced(text, "\n  ", "\n\t"),
          text.substr(0, text.size() - 1),
          "\xef\xbb\xbf" + text,
          "\xef\xbb\xbf" + replaced(replaced(text, "\n", "\r\n"), " ", "\t")};
}

/// With a few bytes changed, dropped or copied, or with some of `words` put in.
inline std::string mutated(std::string text, const std::vector<std::string>& words,
                           std::mt19937& random) {
  for (auto edits = 1 + random() % 3; edits > 0 && !text.empty(); --edits) {
    const std::size_t at = random() % text.size();
    const std::size_t length = random() % 12;
    switch (random() % 4) {
      case 0:
        text[at] = static_cast<char>(random());
        break;
      case 1:
        text.erase(at, length);
        break;
      case 2:
        text.insert(at, text.substr(random() % text.size(), 4 * length));
        break;
      default:
        text.replace(at, length % 3, words[random() % words.size()]);
    }
  }
  return text;
}

}  // namespace test
