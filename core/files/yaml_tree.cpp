#include "core/files/yaml_tree.hpp"

#include <yaml.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/files/words.hpp"
#include "core/files/yaml_dialect.hpp"

namespace cudafilters {
namespace {

// libyaml's time for each token grows with the depth.
constexpr std::size_t kMaxDepth = 32;
// More than OpenCV can write in 16 MiB, where the shortest value is "0., ".
constexpr std::size_t kMaxValues = 5'000'000;
constexpr std::size_t kMaxAnchors = 10'000;
constexpr std::size_t kMaxRepeatedBytes = std::size_t{16} << 20;

int line_of(const yaml_mark_t& mark) {
  return static_cast<int>(mark.line) + 1;
}

std::string name_of(const yaml_char_t* anchor) {
  return anchor != nullptr ? reinterpret_cast<const char*>(anchor) : "";
}

/// A text's events, one at a time.
class Parser {
 public:
  Parser(const Origin& origin, std::string text) : origin_(origin), text_(std::move(text)) {
    if (yaml_parser_initialize(&parser_) == 0) {
      throw OutOfHostMemory();
    }
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text_.data()),
                                 text_.size());
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  /// The event lasts until the next call. At the end, there is none.
  const yaml_event_t* next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) {
      refuse();
    }
    return event_.type != YAML_STREAM_END_EVENT ? &event_ : nullptr;
  }

 private:
  [[noreturn]] void refuse() const {
    // Some failures to allocate set no error at all.
    if (parser_.problem == nullptr) {
      throw OutOfHostMemory();
    }
    std::string reason = std::string("it is not valid YAML: ") + parser_.problem;
    if (parser_.context != nullptr) {
      reason += std::string(" ") + parser_.context + " from line " +
                std::to_string(line_of(parser_.context_mark));
    }
    // libyaml puts the end of the file on a line after the last.
    const auto last_line = static_cast<int>(std::ranges::count(text_, '\n'));
    origin_.at_line(std::min(line_of(parser_.problem_mark), last_line)).refuse(reason);
  }

  const Origin& origin_;
  std::string text_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

}  // namespace

class YamlTree::Builder {
 public:
  explicit Builder(YamlTree& tree) : tree_(tree) {}

  void take(const yaml_event_t& event) {
    line_ = line_of(event.start_mark);
    switch (event.type) {
      case YAML_SCALAR_EVENT:
        add_scalar(event);
        break;
      case YAML_ALIAS_EVENT:
        add_alias(name_of(event.data.alias.anchor));
        break;
      case YAML_SEQUENCE_START_EVENT:
        open(Kind::list, event.data.sequence_start.anchor, event);
        break;
      case YAML_MAPPING_START_EVENT:
        open(Kind::map, event.data.mapping_start.anchor, event);
        break;
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        close(event);
        break;
      default:
        break;
    }
  }

 private:
  struct Started {
    std::uint32_t index = 0;
    std::string anchor;
    std::size_t position = 0;
  };

  struct Anchored {
    std::uint32_t index = 0;
    std::size_t bytes = 0;  ///< With the aliases in it written out.
  };

  [[noreturn]] void refuse(const std::string& reason,
                           std::source_location where = std::source_location::current()) const {
    tree_.origin_.at_line(line_).refuse(reason, where);
  }

  [[nodiscard]] std::uint32_t count() const {
    return static_cast<std::uint32_t>(tree_.entries_.size());
  }

  /// Where a mark would be if all aliases were written out.
  [[nodiscard]] std::size_t position(const yaml_mark_t& mark) const {
    return mark.index + repeated_bytes_;
  }

  void add(Kind kind, std::size_t begin = 0, std::size_t end = 0) {
    if (unfinished_.empty()) {
      refuse("it should have keys with values here");
    }
    if (count() > kMaxValues) {
      refuse("it has more than " + std::to_string(kMaxValues) + " values");
    }
    tree_.entries_.push_back(
        {kind, line_, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)});
  }

  void add_scalar(const yaml_event_t& event) {
    const auto& scalar = event.data.scalar;
    if (unfinished_.empty() && scalar.length == 0) {
      return;  // An empty document.
    }
    const Started started{count(), name_of(scalar.anchor), position(event.start_mark)};
    std::string& scalars = tree_.scalars_;
    add(Kind::scalar, scalars.size(), scalars.size() + scalar.length);
    scalars.append(reinterpret_cast<const char*>(scalar.value), scalar.length);
    remember_anchor(started, event);
  }

  void add_alias(const std::string& name) {
    const auto anchor = anchors_.find(name);
    if (anchor == anchors_.end()) {
      refuse("the alias " + in_quotes(name) + " names nothing that ends before it");
    }
    repeated_bytes_ += anchor->second.bytes;
    if (repeated_bytes_ > kMaxRepeatedBytes) {
      refuse("its aliases repeat more than " + std::to_string(kMaxRepeatedBytes >> 20) + " MiB");
    }
    add(Kind::alias, anchor->second.index);
  }

  void open(Kind kind, const yaml_char_t* anchor, const yaml_event_t& event) {
    if (unfinished_.empty() && kind == Kind::map) {
      unfinished_.emplace_back();  // A document's keys go into the root.
      return;
    }
    if (unfinished_.size() == kMaxDepth) {
      refuse("it nests more than " + std::to_string(kMaxDepth) + " deep");
    }
    add(kind);
    unfinished_.push_back({count() - 1, name_of(anchor), position(event.start_mark)});
  }

  void close(const yaml_event_t& event) {
    tree_.entries_[unfinished_.back().index].end = count();
    remember_anchor(unfinished_.back(), event);
    unfinished_.pop_back();
  }

  /// Called at a value's end, so that no value can contain itself.
  void remember_anchor(const Started& started, const yaml_event_t& last) {
    if (started.anchor.empty()) {
      return;
    }
    anchors_[started.anchor] = {started.index, position(last.end_mark) - started.position};
    if (anchors_.size() > kMaxAnchors) {
      refuse("it has more than " + std::to_string(kMaxAnchors) + " anchors");
    }
  }

  YamlTree& tree_;
  int line_ = 0;
  std::vector<Started> unfinished_;
  std::map<std::string, Anchored> anchors_;
  std::size_t repeated_bytes_ = 0;
};

YamlTree::YamlTree(Origin origin, std::string_view text)
    : origin_(std::move(origin)), entries_{{.kind = Kind::map, .line = 1, .begin = 0, .end = 1}} {
  Parser parser(origin_, strict_yaml(text));
  Builder builder(*this);
  while (const yaml_event_t* event = parser.next()) {
    builder.take(*event);
  }
}

YamlTree::Node YamlTree::root() const {
  return {*this, 0};
}

std::size_t YamlTree::after(std::size_t index) const {
  const Entry& entry = entries_[index];
  return entry.kind == Kind::list || entry.kind == Kind::map ? entry.end : index + 1;
}

YamlTree::Node::Node(const YamlTree& tree, std::size_t index)
    : tree_(&tree), index_(index), line_(entry().line) {
  if (entry().kind == Kind::alias) {
    index_ = entry().begin;
  }
}

std::string_view YamlTree::Node::text() const {
  const Entry& scalar = entry();
  if (scalar.kind != Kind::scalar) {
    return {};
  }
  return std::string_view(tree_->scalars_).substr(scalar.begin, scalar.end - scalar.begin);
}

std::vector<YamlTree::Node> YamlTree::Node::items(std::size_t limit) const {
  std::vector<Node> found;
  const std::size_t end = is_list() ? entry().end : 0;
  for (std::size_t at = index_ + 1; at < end && found.size() < limit; at = tree_->after(at)) {
    found.push_back({*tree_, at});
  }
  return found;
}

std::optional<YamlTree::Node> YamlTree::Node::find(std::string_view key) const {
  std::optional<Node> found;
  const std::size_t end = is_map() ? entry().end : 0;
  for (std::size_t at = index_ + 1; at < end; at = tree_->after(tree_->after(at))) {
    const Node candidate(*tree_, at);
    if (!same_name(candidate.text(), key)) {
      continue;
    }
    if (found) {
      candidate.origin().refuse(in_quotes(candidate.text()) + " is given twice");
    }
    found = Node(*tree_, tree_->after(at));
    found->line_ = candidate.line_;
  }
  return found;
}

}  // namespace cudafilters
