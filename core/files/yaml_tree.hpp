// YAML, read in time and memory that are bounded whatever it holds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/files/origin.hpp"

namespace cudafilters {

class YamlTree {
 public:
  class Node;

  /// `text` has at most 16 MiB.
  YamlTree(Origin origin, std::string_view text);

  /// A map with the keys of all the documents, since OpenCV appends to a file by starting one.
  [[nodiscard]] Node root() const;

 private:
  class Builder;
  enum class Kind : std::uint8_t { scalar, list, map, alias };

  /// Small, since a file can have millions. A list's or a map's contents follow it.
  struct Entry {
    Kind kind = Kind::scalar;
    int line = 0;
    std::uint32_t begin = 0;  ///< Of a scalar in `scalars_`, or the entry that an alias means.
    std::uint32_t end = 0;    ///< Of a scalar in `scalars_`, or of the contents in `entries_`.
  };

  /// The index of what follows an entry and its contents.
  [[nodiscard]] std::size_t after(std::size_t index) const;

  Origin origin_;
  std::deque<Entry> entries_;
  std::string scalars_;
};

/// A scalar, a list or a map, in a tree that outlives it. Aliases are followed.
class YamlTree::Node {
 public:
  [[nodiscard]] bool is_list() const { return entry().kind == Kind::list; }
  [[nodiscard]] bool is_map() const { return entry().kind == Kind::map; }

  /// Empty for a list or a map.
  [[nodiscard]] std::string_view text() const;
  /// A list's first items, `limit` at most.
  [[nodiscard]] std::vector<Node> items(std::size_t limit) const;
  /// The value of a map's key, matched by `same_name`. A key that is there twice is refused.
  [[nodiscard]] std::optional<Node> find(std::string_view key) const;
  /// The file, at the line of this node's key if it has one.
  [[nodiscard]] Origin origin() const { return tree_->origin_.at_line(line_); }

 private:
  friend YamlTree;
  Node(const YamlTree& tree, std::size_t index);
  [[nodiscard]] const Entry& entry() const { return tree_->entries_[index_]; }

  const YamlTree* tree_;
  std::size_t index_;
  int line_;
};

}  // namespace cudafilters
