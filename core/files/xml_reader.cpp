#include "core/files/xml_reader.hpp"

#include <glib.h>

#include <algorithm>
#include <exception>
#include <iterator>
#include <memory>
#include <string>
#include <utility>

#include "core/files/text_file.hpp"
#include "core/files/words.hpp"

namespace cudafilters {
namespace {

constexpr std::string_view kRoot = "opencv_storage";
constexpr std::string_view kListItem = "_";
constexpr glong kMaxReasonLetters = 200;

struct Free {
  void operator()(GMarkupParseContext* context) const { g_markup_parse_context_free(context); }
  void operator()(GError* error) const { g_error_free(error); }
  void operator()(gchar* text) const { g_free(text); }
};

Tree::Encoding encoding_of(const gchar** names, const gchar** values) {
  for (; *names != nullptr; ++names, ++values) {
    if (std::string_view(*names) == "type_id" && std::string_view(*values) == "binary") {
      return Tree::Encoding::base64;
    }
  }
  return Tree::Encoding::plain;
}

/// GLib's message, without the place that it starts with, and of a bounded length.
std::string reason_of(const GError& error) {
  const std::size_t colon = std::string_view(error.message).find(": ");
  const gchar* reason = error.message + (colon == std::string_view::npos ? 0 : colon + 2);
  const glong letters = std::min(g_utf8_strlen(reason, -1), kMaxReasonLetters);
  return std::unique_ptr<gchar, Free>(g_utf8_substring(reason, 0, letters)).get();
}

class XmlReader {
 public:
  explicit XmlReader(const Origin& origin) : builder_(origin) {}

  Tree read(std::string_view text) && {
    static constexpr GMarkupParser kCallbacks{
        .start_element =
            [](GMarkupParseContext*, const gchar* name, const gchar** names, const gchar** values,
               gpointer self, GError** error) {
              guard(self, error,
                    [&](XmlReader& reader) { reader.open(name, encoding_of(names, values)); });
            },
        .end_element =
            [](GMarkupParseContext*, const gchar*, gpointer self, GError** error) {
              guard(self, error, [](XmlReader& reader) { reader.close(); });
            },
        .text =
            [](GMarkupParseContext*, const gchar* start, gsize size, gpointer self,
               GError** error) {
              guard(self, error, [&](XmlReader& reader) { reader.add_text({start, size}); });
            }};
    const std::unique_ptr<GMarkupParseContext, Free> context(
        g_markup_parse_context_new(&kCallbacks, G_MARKUP_TREAT_CDATA_AS_TEXT, this, nullptr));
    GError* error = nullptr;
    // A line at a time, since GLib's own count of lines runs ahead and knows no lone CR.
    std::string line;
    for (int number = 1; !text.empty(); ++number) {
      builder_.set_line(number);
      line.clear();
      std::ranges::transform(take_line(text), std::back_inserter(line), printable);
      line += '\n';
      g_markup_parse_context_parse(context.get(), line.data(), std::ssize(line), &error);
      check(error);
    }
    g_markup_parse_context_end_parse(context.get(), &error);
    check(error);
    return std::move(builder_).finish();
  }

 private:
  /// Keeps an exception from passing through GLib, and stops the parser.
  template <class Step>
  static void guard(gpointer self, GError** error, const Step& step) noexcept {
    XmlReader& reader = *static_cast<XmlReader*>(self);
    try {
      step(reader);
    } catch (...) {
      reader.failure_ = std::current_exception();
      g_set_error_literal(error, G_MARKUP_ERROR, G_MARKUP_ERROR_INVALID_CONTENT, "refused");
    }
  }

  /// Takes over the error, if there is one.
  void check(GError* error) const {
    const std::unique_ptr<GError, Free> owned(error);
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    if (owned) {
      builder_.refuse("it is not valid XML: " + reason_of(*owned));
    }
  }

  void open(std::string_view name, Tree::Encoding encoding) {
    if (depth_++ == 0) {
      if (name != kRoot) {
        builder_.refuse("its root element is " + in_quotes(name) + ", not OpenCV's " +
                        in_quotes(kRoot));
      }
      return;
    }
    if (name != kListItem) {
      builder_.turn_empty_list_into_map();
    }
    if (builder_.in_map()) {
      builder_.add_scalar(name);
    }
    builder_.open_list(encoding);
  }

  void close() {
    if (--depth_ > 0) {
      builder_.close();
    }
  }

  /// It ends on the current line.
  void add_text(std::string_view text) {
    const int last_line = builder_.line();
    for (int number = last_line - static_cast<int>(std::ranges::count(text, '\n')); !text.empty();
         ++number) {
      builder_.set_line(std::min(number, last_line));
      add_words(trimmed(take_line(text)));
    }
    builder_.set_line(last_line);
  }

  void add_words(std::string_view line) {
    if (!line.empty() && builder_.in_map()) {
      builder_.refuse(in_quotes(line) + " stands between elements");
    }
    if (line.size() > 1 && line.starts_with('"') && line.ends_with('"')) {
      builder_.add_scalar(line.substr(1, line.size() - 2));
      return;
    }
    while (!line.empty()) {
      builder_.add_scalar(take_word(line));
    }
  }

  Tree::Builder builder_;
  int depth_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

bool is_xml(std::string_view text) {
  return trimmed(text).starts_with('<');
}

Tree read_xml(const Origin& origin, std::string_view text) {
  return XmlReader(origin).read(text);
}

}  // namespace cudafilters
