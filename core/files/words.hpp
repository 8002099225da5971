// Words and numbers in text, read the same in every locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cudafilters {

/// Removes the first word and the blanks before it from `text`. With none left, it is empty.
std::string_view take_word(std::string_view& text);

std::string_view trimmed(std::string_view text);

/// The trimmed parts between separators. Blank text has none.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Whether two names differ only in letter case, underscores and spaces.
bool same_name(std::string_view one, std::string_view other);

/// Nothing, unless all of `word` is a finite decimal number.
std::optional<double> to_number(std::string_view word);

/// Nothing, unless `word` is a whole number from `low` to `high`.
std::optional<int> to_whole_number(std::string_view word, int low, int high);

/// Why `to_number` gives nothing, to follow the word in a message.
std::string why_no_number(std::string_view word);

/// ASCII for any byte. Calibrations need no more, and their comments and dates come in any
/// encoding.
char printable(char letter);

/// For a message: in quotes, short, and valid UTF-8 whatever the file holds.
std::string in_quotes(std::string_view text);

}  // namespace cudafilters
