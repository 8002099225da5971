#include "core/files/box_list.hpp"

#include <array>
#include <limits>
#include <optional>

#include "core/files/origin.hpp"
#include "core/files/words.hpp"

namespace cudafilters {
namespace {

Box read_box(std::string_view text) {
  using Limits = std::numeric_limits<int>;
  const std::vector<std::string_view> words = split(text, ',');
  std::array<int, 4> numbers{};
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    const std::optional<int> number =
        words.size() == numbers.size()
            ? to_whole_number(words[index], index < 2 ? Limits::min() : 0, Limits::max())
            : std::nullopt;
    if (!number) {
      Origin("the boxes property")
          .refuse(in_quotes(text) + " is not x,y,w,h in whole numbers, with w and h not negative");
    }
    numbers[index] = *number;
  }
  return {numbers[0], numbers[1], numbers[2], numbers[3]};
}

}  // namespace

std::vector<Box> read_boxes(std::string_view text) {
  std::vector<Box> boxes;
  for (const std::string_view box : split(text, ';')) {
    if (!box.empty()) {
      boxes.push_back(read_box(box));
    }
  }
  return boxes;
}

}  // namespace cudafilters
