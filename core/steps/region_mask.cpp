#include "core/steps/region_mask.hpp"

#include <algorithm>
#include <vector>

namespace cudafilters {
namespace {

/// A box's top or bottom.
struct Edge {
  int row;
  int change;
  Span columns;
};

/// `changes` has, for each column, how many more boxes cover it than the one before.
void append_row(std::span<const int> changes, bool inside, std::vector<unsigned>& words) {
  const int width = static_cast<int>(changes.size()) - 1;
  int boxes = 0;
  for (int first = 0; first < width; first += RegionMask::kPixelsInWord) {
    unsigned word = 0;
    for (int bit = 0; bit < std::min(RegionMask::kPixelsInWord, width - first); ++bit) {
      boxes += changes[first + bit];
      word |= ((boxes > 0) == inside ? 1U : 0U) << bit;
    }
    words.push_back(word);
  }
}

}  // namespace

RegionMask RegionMask::append(const Picture& picture, std::span<const Rect> boxes, bool inside,
                              Tables& tables) {
  std::vector<Edge> edges;
  for (const Rect& box : boxes) {
    edges.push_back({box.y, 1, {box.x, box.right()}});
    edges.push_back({box.bottom(), -1, {box.x, box.right()}});
  }
  std::ranges::sort(edges, {}, &Edge::row);

  std::vector<unsigned> words;
  std::vector<int> rows;
  std::vector<int> changes(picture.width + 1);
  auto edge = edges.begin();
  int start = 0;
  for (int row = 0; row < picture.height; ++row) {
    const auto before = edge;
    for (; edge != edges.end() && edge->row == row; ++edge) {
      changes[edge->columns.begin] += edge->change;
      changes[edge->columns.end] -= edge->change;
    }
    if (row == 0 || edge != before) {
      start = static_cast<int>(words.size());
      append_row(changes, inside, words);
    }
    rows.push_back(start);
  }
  return {false, tables.append(words), tables.append(rows)};
}

}  // namespace cudafilters
