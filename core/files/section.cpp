#include "core/files/section.hpp"

#include <limits>

#include "core/files/words.hpp"

namespace cudafilters {
namespace {

using Node = Tree::Node;

void require_plain(const Field& field, const Node& part) {
  if (part.encoding() == Tree::Encoding::base64) {
    field.refuse("is base64 data; save it as plain numbers");
  }
  if (part.encoding() == Tree::Encoding::numpy) {
    field.refuse("is a NumPy object; save it as plain numbers, with tolist()");
  }
}

}  // namespace

void Field::refuse(const std::string& fault, std::source_location where) const {
  value.origin().refuse(key + " " + fault, where);
}

std::vector<Node> Field::cells() const {
  constexpr std::size_t kLimit = LensNumbers::kMaxCount + 1;
  const Node list = value.find("data").value_or(value);
  require_plain(*this, list);
  if (!list.is_list()) {
    refuse("must be a list of numbers, or have one as its data");
  }
  std::vector<Node> all;
  for (const Node& row : list.items(kLimit)) {
    require_plain(*this, row);
    const std::vector<Node> cells = row.items(kLimit);
    for (const Node& cell : cells.empty() ? std::vector{row} : cells) {
      require_plain(*this, cell);
      all.push_back(cell);
    }
    if (all.size() >= kLimit) {
      break;
    }
  }
  return all;
}

LensNumbers Field::numbers() const {
  LensNumbers numbers{value.origin(), key, {}};
  for (const Node& cell : cells()) {
    numbers.append(cell.text(), cell.origin());
  }
  return numbers;
}

LensNumbers Field::coefficients() const {
  std::string_view before;
  for (const Node& cell : cells()) {
    if (cell.text().find('.') == std::string_view::npos) {
      refuse_decimal_comma(before, cell.text(), cell.origin());
    }
    before = cell.text();
  }
  return numbers();
}

int Field::pixels() const {
  require_plain(*this, value);
  const std::optional<int> count =
      to_whole_number(value.text(), 0, std::numeric_limits<int>::max());
  if (!count) {
    refuse("must be a whole number of pixels, not " + in_quotes(value.text()));
  }
  return *count;
}

std::optional<Field> Section::find(std::initializer_list<std::string> keys) const {
  for (const std::string& key : keys) {
    if (const std::optional<Node> value = map.find(key)) {
      return Field{key, *value};
    }
  }
  return std::nullopt;
}

Field Section::require(std::initializer_list<std::string> keys) const {
  const std::optional<Field> field = find(keys);
  if (!field) {
    origin.refuse(name + " has no " + *keys.begin());
  }
  return *field;
}

}  // namespace cudafilters
