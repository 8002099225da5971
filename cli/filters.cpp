#include "cli/filters.hpp"

#include <algorithm>
#include <memory>
#include <string_view>

#include "cli/failure.hpp"
#include "gst/media/common/elements.hpp"

namespace cudafilters::cli {
namespace {

/// One argument that sets a property is that alone, whatever its value has in it.
std::string as_description(const std::string& word) {
  const std::size_t equals =
      word.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-:");
  if (equals == 0 || equals == std::string::npos || word[equals] != '=') {
    return word;
  }
  const std::string_view value = std::string_view(word).substr(equals + 1);
  const bool is_quoted = value.size() > 1 && value.front() == '"' && value.back() == '"';
  if (is_quoted || (!value.empty() && value.find_first_of(" \t\n!\"'\\()") == value.npos)) {
    return word;
  }
  std::string text = word.substr(0, equals + 1) + '"';
  for (const char each : value) {
    text.append(each == '"' || each == '\\' ? "\\" : "") += each;
  }
  return text + '"';
}

/// What stands between the links.
std::vector<std::string> split_at_links(std::string_view description) {
  std::vector<std::string> parts(1);
  char quote = 0;
  for (std::size_t at = 0; at < description.size(); ++at) {
    const char each = description[at];
    if (each == '!' && quote == 0) {
      parts.emplace_back();
      continue;
    }
    parts.back() += each;
    if (each == '\\' && at + 1 < description.size()) {
      parts.back() += description[++at];
    } else if (each == quote || (quote == 0 && (each == '"' || each == '\''))) {
      quote = quote == 0 ? each : '\0';
    }
  }
  return parts;
}

std::string_view plugin_of(GstElementFactory* factory) {
  const char* plugin = factory != nullptr
                           ? gst_plugin_feature_get_plugin_name(GST_PLUGIN_FEATURE(factory))
                           : nullptr;
  return plugin != nullptr ? plugin : "";
}

enum class Kind { ours, stock, caps };

/// From the last part back, since text that cudaoverlay draws leaves frames alone as our own do.
std::vector<Kind> kinds_of(const std::vector<std::string>& parts) {
  std::vector<Kind> kinds(parts.size());
  bool next_takes_text = false;
  for (std::size_t index = parts.size(); index-- > 0;) {
    const std::string& part = parts[index];
    const std::size_t start = part.find_first_not_of(" \t\n");
    if (start == std::string::npos) {
      throw WrongUse("A ! in the filters has nothing on one of its sides");
    }
    const std::string name = part.substr(start, part.find_first_of(" \t\n,", start) - start);
    const ObjectPtr<GstElementFactory> factory(gst_element_factory_find(name.c_str()));
    next_takes_text =
        name == "cudaoverlay" || (next_takes_text && plugin_of(factory.get()) == "pango");
    kinds[index] = name.find('/') != std::string::npos         ? Kind::caps
                   : next_takes_text || is_ours(factory.get()) ? Kind::ours
                                                               : Kind::stock;
  }
  return kinds;
}

std::string with_converters(const std::vector<std::string>& parts) {
  std::string description;
  const auto add = [&](const std::string& part) {
    description += (description.empty() ? "" : " ! ") + part;
  };
  Kind last = Kind::ours;
  for (std::size_t index = 0; const Kind kind : kinds_of(parts)) {
    if (kind != Kind::ours || last == Kind::stock) {
      add("cudavideoconvert");
    }
    add(parts[index++]);
    last = kind;
  }
  if (last != Kind::ours) {  // The parser takes no caps at the end of a bin.
    add(last == Kind::stock ? "cudavideoconvert" : "identity");
  }
  return description;
}

/// The parser lets a number outside its property's range pass, and the element keeps its default.
void check_ranges(const std::string& part) {
  gchar** words = nullptr;
  g_shell_parse_argv(part.c_str(), nullptr, &words, nullptr);
  const std::unique_ptr<gchar*, decltype(&g_strfreev)> owner(words, g_strfreev);
  const media::Element element =
      media::adopt(words != nullptr ? gst_element_factory_make(words[0], nullptr) : nullptr);
  for (gchar** word = words; element && *++word != nullptr;) {
    const std::string setting = *word;
    const std::string name = setting.substr(0, setting.find('='));
    GParamSpec* property =
        g_object_class_find_property(G_OBJECT_GET_CLASS(element.get()), name.c_str());
    if (property == nullptr || name == setting || property->value_type < G_TYPE_INT ||
        property->value_type > G_TYPE_DOUBLE) {
      continue;
    }
    GValue value = G_VALUE_INIT;
    g_value_init(&value, property->value_type);
    if (gst_value_deserialize(&value, &setting[name.size() + 1]) != FALSE &&
        g_param_value_validate(property, &value) != FALSE) {
      throw WrongUse("In the filters, " + setting + " is out of range for " + words[0] +
                     ". The nearest that it takes is " +
                     Owned<gchar>(gst_value_serialize(&value)).get());
    }
  }
}

/// Gives the bin a pad for the one loose end on a side. A pad for text, as textoverlay has, is
/// none.
void expose_end(GstElement* bin, GstPadDirection side, const char* name) {
  const Owned<GstCaps> text(gst_caps_new_empty_simple("text/x-raw"));
  std::vector<GstPad*> ends;
  for (const GList* child = GST_BIN_CHILDREN(bin); child != nullptr; child = child->next) {
    for (const GList* item = GST_ELEMENT_PADS(child->data); item != nullptr; item = item->next) {
      GstPad* pad = GST_PAD(item->data);
      const Owned<GstCaps> caps(gst_pad_get_pad_template_caps(pad));
      if (GST_PAD_DIRECTION(pad) == side && !GST_PAD_IS_LINKED(pad) &&
          gst_caps_is_subset(caps.get(), text.get()) == FALSE) {
        ends.push_back(pad);
      }
    }
  }
  if (ends.size() != 1) {
    throw WrongUse("The filters must be one chain, with a ! between each and the next");
  }
  gst_element_add_pad(bin, gst_ghost_pad_new(name, ends[0]));
}

}  // namespace

bool is_ours(GstElementFactory* factory) {
  return plugin_of(factory).starts_with(PACKAGE);
}

Filters::Filters(const std::vector<std::string>& words) {
  std::string typed;
  for (const std::string& word : words) {
    typed += as_description(word) + ' ';
  }
  if (typed.find_first_not_of(' ') == std::string::npos) {
    return;
  }
  const std::vector<std::string> parts = split_at_links(typed);
  description_ = with_converters(parts);
  std::ranges::for_each(parts, check_ranges);
  static_cast<void>(make());
}

ObjectPtr<GstElement> Filters::make() const {
  if (description_.empty()) {
    return nullptr;
  }
  GError* error = nullptr;
  media::Element bin = media::adopt(gst_parse_bin_from_description_full(
      description_.c_str(), FALSE, nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error));
  if (const Owned<GError> failure{error}; failure || !bin) {
    throw WrongUse(std::string("In the filters: ") + (failure ? failure->message : "no element"));
  }
  expose_end(bin.get(), GST_PAD_SINK, "sink");
  expose_end(bin.get(), GST_PAD_SRC, "src");
  return bin;
}

}  // namespace cudafilters::cli
