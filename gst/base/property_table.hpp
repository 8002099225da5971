// GObject properties as rows of data, each tied to a member of a plain struct.
#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

#include "gst/base/properties.hpp"

namespace cudafilters {

struct PropertyInfo {
  const char* name = nullptr;
  const char* nick = nullptr;
  const char* blurb = nullptr;
  // For a number.
  double low = 0;
  double high = 0;
  // For an enum, as `register_enum` takes them.
  const char* type_name = nullptr;
  const GEnumValue* values = nullptr;
};

template <class Enum>
  requires std::is_enum_v<Enum>
constexpr GEnumValue choice(Enum value, const char* nick, const char* description) {
  return {static_cast<int>(value), description, nick};
}

/// Text that may be unset, as a file's name.
using OptionalText = std::optional<std::string>;

namespace property_types {

// For each type that a member may have: its description, and the way from and to a GValue.

inline GParamSpec* describe(const PropertyInfo& info, double usual) {
  return g_param_spec_double(info.name, info.nick, info.blurb, info.low, info.high, usual,
                             kControllable);
}
inline void read(const GValue* from, double& to) {
  to = g_value_get_double(from);
}
inline void write(double from, GValue* to) {
  g_value_set_double(to, from);
}

inline GParamSpec* describe(const PropertyInfo& info, int usual) {
  return g_param_spec_int(info.name, info.nick, info.blurb, static_cast<int>(info.low),
                          static_cast<int>(info.high), usual, kControllable);
}
inline void read(const GValue* from, int& to) {
  to = g_value_get_int(from);
}
inline void write(int from, GValue* to) {
  g_value_set_int(to, from);
}

inline GParamSpec* describe(const PropertyInfo& info, std::uint32_t usual) {
  return g_param_spec_uint(info.name, info.nick, info.blurb, 0, G_MAXUINT32, usual, kControllable);
}
inline void read(const GValue* from, std::uint32_t& to) {
  to = g_value_get_uint(from);
}
inline void write(std::uint32_t from, GValue* to) {
  g_value_set_uint(to, from);
}

inline GParamSpec* describe(const PropertyInfo& info, const OptionalText& usual) {
  return g_param_spec_string(info.name, info.nick, info.blurb, usual ? usual->c_str() : nullptr,
                             kSetAnyTime);
}
inline void read(const GValue* from, OptionalText& to) {
  const char* text = g_value_get_string(from);
  to = text != nullptr ? OptionalText(text) : std::nullopt;
}
inline void write(const OptionalText& from, GValue* to) {
  g_value_set_string(to, from ? from->c_str() : nullptr);
}

template <class Enum>
  requires std::is_enum_v<Enum>
GParamSpec* describe(const PropertyInfo& info, Enum usual) {
  return g_param_spec_enum(info.name, info.nick, info.blurb,
                           register_enum(info.type_name, info.values), static_cast<int>(usual),
                           kControllable);
}
template <class Enum>
  requires std::is_enum_v<Enum>
void read(const GValue* from, Enum& to) {
  to = static_cast<Enum>(g_value_get_enum(from));
}
template <class Enum>
  requires std::is_enum_v<Enum>
void write(Enum from, GValue* to) {
  g_value_set_enum(to, static_cast<int>(from));
}

}  // namespace property_types

/// The member's type is the property's, and its initial value the default.
template <class Settings>
struct Property {
  PropertyInfo info;
  GParamSpec* (*describe)(const PropertyInfo& info) = nullptr;
  void (*set)(Settings& settings, const GValue* value) = nullptr;
  void (*get)(const Settings& settings, GValue* value) = nullptr;

  template <auto Member>
  static constexpr Property of(const PropertyInfo& info) {
    return {
        info,
        [](const PropertyInfo& own) { return property_types::describe(own, Settings{}.*Member); },
        [](Settings& settings, const GValue* value) {
          property_types::read(value, settings.*Member);
        },
        [](const Settings& settings, GValue* value) {
          property_types::write(settings.*Member, value);
        }};
  }
};

}  // namespace cudafilters
