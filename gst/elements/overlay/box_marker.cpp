#include "gst/elements/overlay/box_marker.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "gst/common/handles.hpp"

namespace cudafilters {
namespace {

/// Types that hold a tracker's numbers never end.
constexpr std::size_t kMostWordsKept = 1024;
constexpr glong kMostLetters = 64;

/// Each is light enough for black text.
constexpr auto kColours = std::to_array<std::uint32_t>(
    {0xffff6060, 0xff40e040, 0xff60a0ff, 0xffffe020, 0xffff70ff, 0xff20e0e0, 0xffffa020, 0xffb890ff,
     0xffb8f040, 0xffffb0c8, 0xff40d0a0, 0xffa0e0ff, 0xffe0c090});

/// By the text, since a quark's number differs from run to run.
std::uint32_t colour_of(GQuark type) {
  return kColours[(type != 0 ? g_str_hash(g_quark_to_string(type)) : 0) % kColours.size()];
}

int text_size_for(const Picture& picture) {
  return std::clamp(std::min(picture.width, picture.height) / 45, 12, 96);
}

std::string text_of(const char* type) {
  const Owned<gchar> valid(g_utf8_make_valid(type, -1));
  if (g_utf8_strlen(valid.get(), -1) <= kMostLetters) {
    return valid.get();
  }
  return Owned<gchar>(g_utf8_substring(valid.get(), 0, kMostLetters)).get() + std::string("…");
}

}  // namespace

void BoxMarker::mark(std::span<const Detection> detections, const BoxStyle& style,
                     const Picture& picture, std::vector<Mark>& marks) {
  for (const auto& [type, outline, confidence] : detections) {
    marks.emplace_back(OutlinedBox{outline.box, outline.angle, style.line_width, colour_of(type)});
  }
  if (!style.draws_labels) {
    return;
  }
  if (const int size = text_size_for(picture); std::exchange(text_size_, size) != size) {
    words_.clear();
  }
  ++frame_;
  for (const Detection& detection : detections) {
    mark_label(detection, picture, marks);
  }
  // No more go than have come, so that on a GPU the next ones get their memory.
  keep_newest_words(std::max(kMostWordsKept, 2 * detections.size()));
}

void BoxMarker::keep_newest_words(std::size_t most) {
  if (words_.size() <= most) {
    return;
  }
  std::vector<decltype(words_)::iterator> words(words_.size());
  std::iota(words.begin(), words.end(), words_.begin());
  std::ranges::nth_element(words, words.begin() + static_cast<std::ptrdiff_t>(most), std::greater(),
                           [](const auto& word) { return word->second.last_frame; });
  for (const auto& word : std::span(words).subspan(most)) {
    words_.erase(word);
  }
}

void BoxMarker::mark_label(const Detection& detection, const Picture& picture,
                           std::vector<Mark>& marks) {
  const Rect shown = detection.outline.bounds().within(picture.bounds());
  if (is_empty(shown)) {
    return;
  }
  std::array<Sprite, 2> words;
  if (const char* type = g_quark_to_string(detection.label); type != nullptr && *type != '\0') {
    words[0] = sprite_of(type);
  }
  // Detectors that have none give -1.
  if (const double share = detection.confidence.value_or(-1); share >= 0 && share <= 1) {
    words[1] = sprite_of(std::to_string(std::lround(100 * share)) + "%");
  }

  // On the box's top left corner, and inside where the picture has no room for that.
  const int width = words[0].width + words[1].width;
  const int height = std::max(words[0].height, words[1].height);
  int x = std::max(std::min(shown.x, picture.width - width), 0);
  const int y = shown.y >= height ? shown.y - height : shown.y;
  marks.emplace_back(OutlinedBox{{x, y, width, height}, 0, height, colour_of(detection.label)});
  for (const Sprite& word : words) {
    if (word.pixels) {
      marks.emplace_back(
          PlacedSprite{word, {x, y + ((height - word.height) / 2), word.width, word.height}});
      x += word.width;
    }
  }
}

Sprite BoxMarker::sprite_of(const std::string& text) {
  auto word = words_.find(text);
  if (word == words_.end()) {
    if (!typesetter_) {
      typesetter_ = open_typesetter();
    }
    word = words_.emplace(text, Word{typesetter_(text_of(text.c_str()), text_size_)}).first;
  }
  word->second.last_frame = frame_;
  return word->second.sprite;
}

}  // namespace cudafilters
