#include "gst/media/read/declared_size.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

namespace cudafilters::media {
namespace {

constexpr unsigned kEbmlHeader = 0x1A45DFA3;
constexpr unsigned kMatroskaSegment = 0x18538067;
constexpr unsigned kRiff = MKBETAG('R', 'I', 'F', 'F');

/// Cameras append data of their own, so a size counts only for the boxes that hold the movie.
bool is_cut_mp4(AVIOContext& file, std::uint64_t size) {
  for (std::uint64_t at = 0; size - at >= 8;) {
    avio_seek(&file, static_cast<std::int64_t>(at), SEEK_SET);
    std::uint64_t length = avio_rb32(&file);
    const unsigned type = avio_rb32(&file);
    length = length == 1 ? avio_rb64(&file) : length;
    if (length > size - at) {
      return type == MKBETAG('m', 'd', 'a', 't') || type == MKBETAG('m', 'o', 'o', 'v') ||
             type == MKBETAG('m', 'o', 'o', 'f');
    }
    if (length < 8) {
      break;  // It reaches to the end of the file.
    }
    at += length;
  }
  return false;
}

/// 0 for the length that a live recording leaves unknown.
std::uint64_t read_ebml_length(AVIOContext& file) {
  const auto first = static_cast<std::uint8_t>(avio_r8(&file));
  const int more_bytes = std::countl_zero(first);
  std::uint64_t length = first & (0x7FU >> more_bytes);
  for (int index = 0; index < more_bytes; ++index) {
    length = length << 8 | avio_r8(&file);
  }
  return std::popcount(length) == 7 * (more_bytes + 1) ? 0 : length;
}

/// This and the next start after the file's first four bytes.
std::uint64_t matroska_size(AVIOContext& file) {
  constexpr std::uint64_t kLongestHeader = 1024;  // So that the way back stays in the buffer.
  avio_skip(&file, static_cast<std::int64_t>(std::min(read_ebml_length(file), kLongestHeader)));
  const std::uint64_t length = avio_rb32(&file) == kMatroskaSegment ? read_ebml_length(file) : 0;
  return length > 0 ? avio_tell(&file) + length : 0;
}

/// An AVI written to a pipe has all ones for it. Some cameras count the chunk's own header too, so
/// that is not added.
std::uint64_t riff_length(AVIOContext& file) {
  const std::uint32_t length = avio_rl32(&file);
  return length == UINT32_MAX ? 0 : length;
}

/// A long AVI is several of these chunks.
bool is_cut_riff(AVIOContext& file, std::uint64_t size) {
  for (std::uint64_t at = 0; at + 8 <= size;) {
    avio_seek(&file, static_cast<std::int64_t>(at), SEEK_SET);
    const std::uint64_t length = avio_rb32(&file) == kRiff ? riff_length(file) : 0;
    if (length == 0 || at + length > size) {
      return length > 0;
    }
    at += 8 + length;
  }
  return false;
}

}  // namespace

bool declares_more_than_it_has(AVIOContext& file) {
  const std::int64_t size = avio_size(&file);
  const std::int64_t position = avio_tell(&file);
  if (size <= 0 || !is_seekable(file) || avio_seek(&file, 0, SEEK_SET) < 0) {
    return false;
  }
  const unsigned magic = avio_rb32(&file);
  const bool is_cut = magic == kEbmlHeader ? std::cmp_greater(matroska_size(file), size)
                      : magic == kRiff     ? is_cut_riff(file, size)
                                           : is_cut_mp4(file, size);
  avio_seek(&file, position, SEEK_SET);
  return is_cut;
}

bool is_cut_short(const std::string& path) {
  AVIOContext* opened = nullptr;
  avio_open(&opened, ("file:" + path).c_str(), AVIO_FLAG_READ);
  const std::unique_ptr<AVIOContext, decltype(&avio_close)> file(opened, avio_close);
  return file && declares_more_than_it_has(*file);
}

std::uint64_t size_in_header(AVIOContext& file) {
  const unsigned magic = avio_rb32(&file);
  const std::uint64_t size = magic == kEbmlHeader ? matroska_size(file)
                             : magic == kRiff     ? riff_length(file)
                                                  : 0;
  avio_seek(&file, 0, SEEK_SET);
  return size;
}

std::uint64_t size_in_index(const AVFormatContext& file) {
  std::int64_t size = 0;
  for (AVStream* stream : streams_of(file)) {
    const int count = avformat_index_get_entries_count(stream);
    if (const AVIndexEntry* last = avformat_index_get_entry(stream, count - 1)) {
      size = std::max(size, last->pos + last->size);
    }
  }
  return size;
}

}  // namespace cudafilters::media
