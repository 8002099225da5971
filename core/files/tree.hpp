// The keys, lists and values of a file, whatever its syntax. Their number and depth are bounded.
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

class Tree {
 public:
  class Builder;
  class Node;

  /// How a value is written. Only plain ones can be read, but a file may have others beside them.
  enum class Encoding : std::uint8_t { plain, base64, numpy };

  /// A map.
  [[nodiscard]] Node root() const;

 private:
  enum class Kind : std::uint8_t { scalar, list, map, alias };

  /// Small, since a file can have millions. A list's or a map's contents follow it.
  struct Entry {
    Kind kind = Kind::scalar;
    Encoding encoding = Encoding::plain;
    int line = 0;
    std::uint32_t begin = 0;  ///< Of a scalar in `scalars_`, or the entry that an alias means.
    std::uint32_t end = 0;    ///< Of a scalar in `scalars_`, or of the contents in `entries_`.
  };

  explicit Tree(Origin origin);

  /// The index of what follows an entry and its contents.
  [[nodiscard]] std::size_t after(std::size_t index) const;

  Origin origin_;
  std::deque<Entry> entries_;
  std::string scalars_;
};

/// A scalar, a list or a map, in a tree that outlives it. Aliases are followed.
class Tree::Node {
 public:
  [[nodiscard]] bool is_list() const { return entry().kind == Kind::list; }
  [[nodiscard]] bool is_map() const { return entry().kind == Kind::map; }
  [[nodiscard]] Encoding encoding() const { return entry().encoding; }

  /// Of a scalar, or of a list of one, which XML and INI write alike. Otherwise empty.
  [[nodiscard]] std::string_view text() const;
  /// A list's first items, `limit` at most.
  [[nodiscard]] std::vector<Node> items(std::size_t limit) const;
  /// Whether a map has a key, matched by `same_name`.
  [[nodiscard]] bool has(std::string_view key) const;
  /// Such a key's value. A key that is there twice is refused.
  [[nodiscard]] std::optional<Node> find(std::string_view key) const;
  /// The file, at the line of this node's key if it has one.
  [[nodiscard]] Origin origin() const { return tree_->origin_.at_line(line_); }

 private:
  friend Tree;
  Node(const Tree& tree, std::size_t index);
  [[nodiscard]] const Entry& entry() const { return tree_->entries_[index_]; }
  /// The index of the first such key from the one at `from` on.
  [[nodiscard]] std::optional<std::size_t> find_key(std::string_view key, std::size_t from) const;

  const Tree* tree_;
  std::size_t index_;
  int line_;
};

/// Fills a tree in the order of a text of at most 16 MiB. A map takes keys and values in turn.
class Tree::Builder {
 public:
  /// It starts within the root.
  explicit Builder(Origin origin);

  /// For all that follows.
  void set_line(int line) { line_ = line; }
  [[nodiscard]] int line() const { return line_; }
  [[noreturn]] void refuse(const std::string& reason,
                           std::source_location where = std::source_location::current()) const;

  /// What `add_alias` calls the next value.
  [[nodiscard]] std::uint32_t next_index() const;
  void add_scalar(std::string_view text, Encoding encoding = Encoding::plain);
  void add_alias(std::uint32_t index);
  void open_list(Encoding encoding = Encoding::plain) { open(Kind::list, encoding); }
  void open_map(Encoding encoding = Encoding::plain) { open(Kind::map, encoding); }
  void close();

  /// Whether the innermost open value is a map.
  [[nodiscard]] bool in_map() const;
  /// Makes it one if it is still empty, for a syntax that only tells by the contents.
  void turn_empty_list_into_map();

  /// With all but the root closed, this is whole.
  [[nodiscard]] const Tree& tree() const { return tree_; }
  [[nodiscard]] Tree finish() && { return std::move(tree_); }

 private:
  void add(Kind kind, Encoding encoding, std::size_t begin = 0, std::size_t end = 0);
  void open(Kind kind, Encoding encoding);

  Tree tree_;
  int line_ = 1;
  std::vector<std::uint32_t> open_{0};
};

}  // namespace cudafilters
