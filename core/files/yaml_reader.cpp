#include "core/files/yaml_reader.hpp"

#include <yaml.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/files/words.hpp"
#include "core/files/yaml_dialect.hpp"

namespace cudafilters {
namespace {

constexpr std::size_t kMaxAnchors = 10'000;
constexpr std::size_t kMaxRepeatedBytes = std::size_t{16} << 20;

int line_of(const yaml_mark_t& mark) {
  return static_cast<int>(mark.line) + 1;
}

std::string name_of(const yaml_char_t* anchor_or_tag) {
  return anchor_or_tag != nullptr ? reinterpret_cast<const char*>(anchor_or_tag) : "";
}

Tree::Encoding encoding_of(const yaml_char_t* tag) {
  const std::string name = name_of(tag);
  if (name.find("numpy") != std::string::npos) {
    return Tree::Encoding::numpy;
  }
  return name.ends_with(":binary") ? Tree::Encoding::base64 : Tree::Encoding::plain;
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

class YamlReader {
 public:
  explicit YamlReader(const Origin& origin) : builder_(origin) {}

  Tree read(Parser& parser) && {
    const yaml_event_t* event = nullptr;
    while (!has_message_ && (event = parser.next()) != nullptr) {
      take(*event);
    }
    return std::move(builder_).finish();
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

  void take(const yaml_event_t& event) {
    builder_.set_line(line_of(event.start_mark));
    switch (event.type) {
      case YAML_SCALAR_EVENT:
        add_scalar(event);
        break;
      case YAML_ALIAS_EVENT:
        add_alias(name_of(event.data.alias.anchor));
        break;
      case YAML_SEQUENCE_START_EVENT:
        unfinished_.push_back(start(event.data.sequence_start.anchor, event));
        builder_.open_list(encoding_of(event.data.sequence_start.tag));
        break;
      case YAML_MAPPING_START_EVENT:
        open_map(event);
        break;
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        close(event);
        break;
      default:
        break;
    }
  }

  /// Where a mark would be if all aliases were written out.
  [[nodiscard]] std::size_t position(const yaml_mark_t& mark) const {
    return mark.index + repeated_bytes_;
  }

  [[nodiscard]] Started start(const yaml_char_t* anchor, const yaml_event_t& event) const {
    require_document();
    return {builder_.next_index(), name_of(anchor), position(event.start_mark)};
  }

  void require_document() const {
    if (!in_document_) {
      builder_.refuse("it should have keys with values here");
    }
  }

  void add_scalar(const yaml_event_t& event) {
    const auto& scalar = event.data.scalar;
    if (!in_document_ && scalar.length == 0) {
      return;  // An empty document.
    }
    const Started started = start(scalar.anchor, event);
    const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    // OpenCV's JSON has a prefix in place of a tag.
    builder_.add_scalar(
        text, text.starts_with("$base64$") ? Tree::Encoding::base64 : encoding_of(scalar.tag));
    remember_anchor(started, event);
  }

  void add_alias(const std::string& name) {
    const auto anchor = anchors_.find(name);
    if (anchor == anchors_.end()) {
      builder_.refuse("the alias " + in_quotes(name) + " names nothing that ends before it");
    }
    repeated_bytes_ += anchor->second.bytes;
    if (repeated_bytes_ > kMaxRepeatedBytes) {
      builder_.refuse("its aliases repeat more than " + std::to_string(kMaxRepeatedBytes >> 20) +
                      " MiB");
    }
    require_document();
    builder_.add_alias(anchor->second.index);
  }

  void open_map(const yaml_event_t& event) {
    // A document's keys go into the root.
    if (std::exchange(in_document_, true)) {
      unfinished_.push_back(start(event.data.mapping_start.anchor, event));
      builder_.open_map(encoding_of(event.data.mapping_start.tag));
    }
  }

  void close(const yaml_event_t& event) {
    if (unfinished_.empty()) {
      in_document_ = false;
      const Tree::Node root = builder_.tree().root();
      has_message_ = ++documents_ == 1 && root.has("k") && root.has("distortion_model");
      return;
    }
    builder_.close();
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
      builder_.refuse("it has more than " + std::to_string(kMaxAnchors) + " anchors");
    }
  }

  Tree::Builder builder_;
  int documents_ = 0;
  bool in_document_ = false;
  bool has_message_ = false;  // What follows one is not read, since it may be cut off anywhere.
  std::vector<Started> unfinished_;
  std::map<std::string, Anchored> anchors_;
  std::size_t repeated_bytes_ = 0;
};

}  // namespace

Tree read_yaml(const Origin& origin, std::string_view text) {
  Parser parser(origin, strict_yaml(text));
  return YamlReader(origin).read(parser);
}

}  // namespace cudafilters
