#include "core/files/tree.hpp"

#include <utility>

#include "core/files/words.hpp"

namespace cudafilters {
namespace {

// libyaml's time for each token grows with the depth.
constexpr std::size_t kMaxDepth = 32;
// More than OpenCV can write in 16 MiB, where the shortest value is "0. ".
constexpr std::size_t kMaxValues = 6'000'000;

}  // namespace

Tree::Tree(Origin origin)
    : origin_(std::move(origin)), entries_{{.kind = Kind::map, .line = 1, .end = 1}} {}

Tree::Node Tree::root() const {
  return {*this, 0};
}

std::size_t Tree::after(std::size_t index) const {
  const Entry& entry = entries_[index];
  return entry.kind == Kind::list || entry.kind == Kind::map ? entry.end : index + 1;
}

Tree::Node::Node(const Tree& tree, std::size_t index)
    : tree_(&tree), index_(index), line_(entry().line) {
  if (entry().kind == Kind::alias) {
    index_ = entry().begin;
  }
}

std::string_view Tree::Node::text() const {
  const bool has_one_item = is_list() && entry().end == index_ + 2;
  const Entry& scalar = tree_->entries_[has_one_item ? index_ + 1 : index_];
  if (scalar.kind != Kind::scalar) {
    return {};
  }
  return std::string_view(tree_->scalars_).substr(scalar.begin, scalar.end - scalar.begin);
}

std::vector<Tree::Node> Tree::Node::items(std::size_t limit) const {
  std::vector<Node> found;
  const std::size_t end = is_list() ? entry().end : 0;
  for (std::size_t at = index_ + 1; at < end && found.size() < limit; at = tree_->after(at)) {
    found.push_back({*tree_, at});
  }
  return found;
}

std::optional<std::size_t> Tree::Node::find_key(std::string_view key, std::size_t from) const {
  const std::size_t end = is_map() ? entry().end : 0;
  for (std::size_t at = from; at < end; at = tree_->after(tree_->after(at))) {
    if (same_name(Node(*tree_, at).text(), key)) {
      return at;
    }
  }
  return std::nullopt;
}

bool Tree::Node::has(std::string_view key) const {
  return find_key(key, index_ + 1).has_value();
}

std::optional<Tree::Node> Tree::Node::find(std::string_view key) const {
  const std::optional<std::size_t> first = find_key(key, index_ + 1);
  if (!first) {
    return std::nullopt;
  }
  const std::size_t value = tree_->after(*first);
  if (const std::optional<std::size_t> second = find_key(key, tree_->after(value))) {
    const Node again(*tree_, *second);
    again.origin().refuse(in_quotes(again.text()) + " is given twice");
  }
  Node found(*tree_, value);
  found.line_ = tree_->entries_[*first].line;
  return found;
}

Tree::Builder::Builder(Origin origin) : tree_(std::move(origin)) {}

void Tree::Builder::refuse(const std::string& reason, std::source_location where) const {
  tree_.origin_.at_line(line_).refuse(reason, where);
}

std::uint32_t Tree::Builder::next_index() const {
  return static_cast<std::uint32_t>(tree_.entries_.size());
}

void Tree::Builder::add(Kind kind, Encoding encoding, std::size_t begin, std::size_t end) {
  if (next_index() > kMaxValues) {
    refuse("it has more than " + std::to_string(kMaxValues) + " values");
  }
  tree_.entries_.push_back(
      {kind, encoding, line_, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)});
  tree_.entries_.front().end = next_index();
}

void Tree::Builder::add_scalar(std::string_view text, Encoding encoding) {
  add(Kind::scalar, encoding, tree_.scalars_.size(), tree_.scalars_.size() + text.size());
  tree_.scalars_ += text;
}

void Tree::Builder::add_alias(std::uint32_t index) {
  add(Kind::alias, Encoding::plain, index);
}

void Tree::Builder::open(Kind kind, Encoding encoding) {
  if (open_.size() == kMaxDepth) {
    refuse("it nests more than " + std::to_string(kMaxDepth) + " deep");
  }
  open_.push_back(next_index());
  add(kind, encoding);
}

void Tree::Builder::close() {
  tree_.entries_[open_.back()].end = next_index();
  open_.pop_back();
}

bool Tree::Builder::in_map() const {
  return tree_.entries_[open_.back()].kind == Kind::map;
}

void Tree::Builder::turn_empty_list_into_map() {
  if (open_.back() + 1 == next_index()) {
    tree_.entries_.back().kind = Kind::map;
  }
}

}  // namespace cudafilters
