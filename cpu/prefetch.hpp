#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/image/view.hpp"
#include "core/plan/tables.hpp"

namespace cudafilters::cpu {

constexpr int kCacheLineBytes = Tables::kCacheLineBytes;

template <int Bytes>
[[gnu::always_inline]] inline void prefetch(const std::uint8_t* first) {
  for (int byte = 0; byte < Bytes; byte += kCacheLineBytes) {
    __builtin_prefetch(first + byte);
  }
}

/// Fetches memory a few lines at a time, from a loop that computes on what is already in the cache.
/// The processor's own prefetcher rests during such a loop, and all at once they would stall it.
class Prefetcher {
 public:
  /// Drops what is left.
  void clear() {
    count_ = lines_ = next_ = 0;
    at_ = end_ = nullptr;
  }

  /// Ranges past the most that it holds are left out.
  void add(const std::uint8_t* first, int bytes) {
    if (count_ < static_cast<int>(ranges_.size())) {
      ranges_[count_++] = {first, static_cast<std::size_t>(bytes)};
      lines_ += divide_up(bytes, kCacheLineBytes);
    }
  }

  /// Spreads what has been added over that many calls of `advance`.
  void pace(int calls) { lines_a_call_ = divide_up(lines_, calls); }

  void advance() {
    const std::uint8_t* at = at_;
    for (int line = 0; line < lines_a_call_; ++line, at += kCacheLineBytes) {
      if (at >= end_) {
        if (next_ == count_) {
          break;
        }
        at = ranges_[next_].data();
        end_ = at + ranges_[next_++].size();
      }
      __builtin_prefetch(at);
    }
    at_ = at;
  }

 private:
  std::array<std::span<const std::uint8_t>, 24> ranges_;
  int count_ = 0;
  int lines_ = 0;
  int lines_a_call_ = 0;
  int next_ = 0;
  const std::uint8_t* at_ = nullptr;
  const std::uint8_t* end_ = nullptr;
};

}  // namespace cudafilters::cpu
