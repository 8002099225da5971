// Text files as people save them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "core/files/origin.hpp"

namespace cudafilters {

/// Refuses all but a regular file of at most `max_bytes`, which is a whole number of MiB.
std::string read_file(const Origin& origin, const std::string& path, std::size_t max_bytes);

/// Refuses text that is too long or binary, and returns it without its byte order mark.
std::string_view plain_text(const Origin& origin, std::string_view text, std::size_t max_bytes);

/// Removes the first line from `text`, and returns it without its LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

}  // namespace cudafilters
