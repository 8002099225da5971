// GObject properties as rows of data, each tied to a member of a plain struct.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "gst/common/handles.hpp"

namespace cudafilters {

constexpr GParamFlags param_flags(unsigned flags) {
  return static_cast<GParamFlags>(flags | G_PARAM_STATIC_STRINGS);
}

constexpr GParamFlags kReadOnly = param_flags(G_PARAM_READABLE);
constexpr GParamFlags kSetBeforeStart =
    param_flags(unsigned{G_PARAM_READWRITE} | GST_PARAM_MUTABLE_READY);
constexpr GParamFlags kSetAnyTime =
    param_flags(unsigned{G_PARAM_READWRITE} | GST_PARAM_MUTABLE_PLAYING);
constexpr GParamFlags kControllable = param_flags(unsigned{kSetAnyTime} | GST_PARAM_CONTROLLABLE);
constexpr auto kActionSignal =
    static_cast<GSignalFlags>(unsigned{G_SIGNAL_RUN_LAST} | G_SIGNAL_ACTION);

struct PropertyInfo {
  const char* name = nullptr;
  const char* nick = nullptr;
  const char* blurb = nullptr;
  // For a number. With neither, it has its type's whole range.
  long double low = 0;
  long double high = 0;
  // For an enum of ours. The values are static, and end with an empty one.
  const char* type_name = nullptr;
  const GEnumValue* values = nullptr;
  GParamFlags flags = kControllable;  ///< Text and bytes cannot be controlled.
  /// For a property that GStreamer defines. Of the above, only the name then counts.
  GParamSpec* (*stock)() = nullptr;
};

template <class Enum>
  requires std::is_enum_v<Enum>
constexpr GEnumValue choice(Enum value, const char* nick, const char* description) {
  return {static_cast<int>(value), description, nick};
}

/// Text that may be unset, as a file's name.
using OptionalText = std::optional<std::string>;
using SharedGBytes = std::shared_ptr<GBytes>;

/// For each type that a member may have: its description, and the way from and to a GValue.
template <class Value>
struct PropertyType;

template <class Number, auto Describe, auto Read, auto Write>
struct NumberProperty {
  static GParamSpec* describe(const PropertyInfo& info, Number usual) {
    using Limits = std::numeric_limits<Number>;
    const bool has_range = info.low != info.high;
    return Describe(info.name, info.nick, info.blurb,
                    has_range ? static_cast<Number>(info.low) : Limits::lowest(),
                    has_range ? static_cast<Number>(info.high) : Limits::max(), usual, info.flags);
  }
  static Number read(const GValue* from) { return Read(from); }
  static void write(GValue* to, Number from) { Write(to, from); }
};

template <>
struct PropertyType<int> : NumberProperty<int, g_param_spec_int, g_value_get_int, g_value_set_int> {
};
template <>
struct PropertyType<guint>
    : NumberProperty<guint, g_param_spec_uint, g_value_get_uint, g_value_set_uint> {};
template <>
struct PropertyType<gint64>
    : NumberProperty<gint64, g_param_spec_int64, g_value_get_int64, g_value_set_int64> {};
template <>
struct PropertyType<float>
    : NumberProperty<float, g_param_spec_float, g_value_get_float, g_value_set_float> {};
template <>
struct PropertyType<double>
    : NumberProperty<double, g_param_spec_double, g_value_get_double, g_value_set_double> {};

template <class Value>
struct PropertyType<std::atomic<Value>> : PropertyType<Value> {};

template <>
struct PropertyType<bool> {
  static GParamSpec* describe(const PropertyInfo& info, bool usual) {
    return g_param_spec_boolean(info.name, info.nick, info.blurb, usual ? TRUE : FALSE, info.flags);
  }
  static bool read(const GValue* from) { return g_value_get_boolean(from) != FALSE; }
  static void write(GValue* to, bool from) { g_value_set_boolean(to, from ? TRUE : FALSE); }
};

template <class Enum>
  requires std::is_enum_v<Enum>
struct PropertyType<Enum> {
  static GParamSpec* describe(const PropertyInfo& info, Enum usual) {
    GType type = g_type_from_name(info.type_name);  // Another class may have the same row.
    if (type == G_TYPE_INVALID) {
      type = g_enum_register_static(info.type_name, info.values);
      gst_type_mark_as_plugin_api(type, GstPluginAPIFlags{});
    }
    return g_param_spec_enum(info.name, info.nick, info.blurb, type, static_cast<int>(usual),
                             info.flags);
  }
  static Enum read(const GValue* from) { return static_cast<Enum>(g_value_get_enum(from)); }
  static void write(GValue* to, Enum from) { g_value_set_enum(to, static_cast<int>(from)); }
};

template <>
struct PropertyType<OptionalText> {
  static GParamSpec* describe(const PropertyInfo& info, const OptionalText& usual) {
    return g_param_spec_string(info.name, info.nick, info.blurb, usual ? usual->c_str() : nullptr,
                               info.flags == kControllable ? kSetAnyTime : info.flags);
  }
  static OptionalText read(const GValue* from) {
    const char* text = g_value_get_string(from);
    return text != nullptr ? OptionalText(text) : std::nullopt;
  }
  static void write(GValue* to, const OptionalText& from) {
    g_value_set_string(to, from ? from->c_str() : nullptr);
  }
};

template <>
struct PropertyType<SharedGBytes> {
  static GParamSpec* describe(const PropertyInfo& info, const SharedGBytes& /*usual*/) {
    return g_param_spec_boxed(info.name, info.nick, info.blurb, G_TYPE_BYTES, kSetAnyTime);
  }
  static SharedGBytes read(const GValue* from) {
    return Owned<GBytes>(static_cast<GBytes*>(g_value_dup_boxed(from)));
  }
  static void write(GValue* to, const SharedGBytes& from) { g_value_set_boxed(to, from.get()); }
};

struct FrameRate {
  int frames = 0;
  int seconds = 1;

  bool operator==(const FrameRate&) const = default;
};

template <>
struct PropertyType<FrameRate> {
  static GParamSpec* describe(const PropertyInfo& info, FrameRate usual) {
    return gst_param_spec_fraction(info.name, info.nick, info.blurb, 0, 1, G_MAXINT, 1,
                                   usual.frames, usual.seconds, info.flags);
  }
  static FrameRate read(const GValue* from) {
    return {gst_value_get_fraction_numerator(from), gst_value_get_fraction_denominator(from)};
  }
  static void write(GValue* to, FrameRate from) {
    gst_value_set_fraction(to, from.frames, from.seconds);
  }
};

/// Its default is empty.
template <>
struct PropertyType<std::vector<double>> {
  static GParamSpec* describe(const PropertyInfo& info, const std::vector<double>& /*usual*/) {
    return gst_param_spec_array(info.name, info.nick, info.blurb,
                                PropertyType<double>::describe(info, 0), info.flags);
  }
  static std::vector<double> read(const GValue* from) {
    std::vector<double> numbers(gst_value_array_get_size(from));
    for (guint index = 0; index < numbers.size(); ++index) {
      numbers[index] = g_value_get_double(gst_value_array_get_value(from, index));
    }
    return numbers;
  }
  static void write(GValue* to, const std::vector<double>& from) {
    for (const double number : from) {
      GValue value = G_VALUE_INIT;
      g_value_set_double(g_value_init(&value, G_TYPE_DOUBLE), number);
      gst_value_array_append_and_take_value(to, &value);
    }
  }
};

using SharedCaps = std::shared_ptr<GstCaps>;

template <>
struct PropertyType<SharedCaps> {
  static GParamSpec* describe(const PropertyInfo& info, const SharedCaps& /*usual*/) {
    return g_param_spec_boxed(info.name, info.nick, info.blurb, GST_TYPE_CAPS, info.flags);
  }
  static SharedCaps read(const GValue* from) {
    return Owned<GstCaps>(static_cast<GstCaps*>(g_value_dup_boxed(from)));
  }
  static void write(GValue* to, const SharedCaps& from) { g_value_set_boxed(to, from.get()); }
};

template <>
struct PropertyType<Owned<GstStructure>> {
  static GParamSpec* describe(const PropertyInfo& info, const Owned<GstStructure>& /*usual*/) {
    return g_param_spec_boxed(info.name, info.nick, info.blurb, GST_TYPE_STRUCTURE, kReadOnly);
  }
  static void write(GValue* to, Owned<GstStructure> from) {
    g_value_take_boxed(to, from.release());
  }
};

/// One row. The member's type is the property's, and its initial value the default.
template <class Settings>
struct Property {
  PropertyInfo info;
  GParamSpec* (*describe)(const PropertyInfo& info) = nullptr;
  void (*set)(Settings& settings, const GValue* value) = nullptr;
  void (*get)(const Settings& settings, GValue* value) = nullptr;

  /// `Member` may also be a function that picks one, or a method, which can only be read.
  template <auto Member>
  static constexpr Property of(const PropertyInfo& info) {
    using Result = std::invoke_result_t<decltype(Member), Settings&>;
    using Type = PropertyType<std::remove_cvref_t<Result>>;
    return {info,
            [](const PropertyInfo& own) {
              const Settings usual{};
              return own.stock != nullptr ? own.stock()
                                          : Type::describe(own, std::invoke(Member, usual));
            },
            []([[maybe_unused]] Settings& settings, [[maybe_unused]] const GValue* value) {
              if constexpr (std::is_reference_v<Result>) {
                std::invoke(Member, settings) = Type::read(value);
              }
            },
            [](const Settings& settings, GValue* value) {
              Type::write(value, std::invoke(Member, settings));
            }};
  }
};

void install_rows(GObjectClass* object_class, guint first_id, const auto& rows) {
  for (guint id = first_id; const auto& row : rows) {
    g_object_class_install_property(object_class, id++, row.describe(row.info));
  }
}

/// An element's own properties, whatever they are. Any thread may use it.
class OwnProperties {
 public:
  /// The ids before it are those of the properties that all elements have.
  static constexpr guint kFirstId = 7;

  virtual ~OwnProperties() = default;

  /// Returns the name of another property that has changed with this one, or null.
  virtual const char* set_property(guint id, const GValue* value) = 0;
  virtual void get_property(guint id, GValue* value) const = 0;
  /// How often one has been set.
  [[nodiscard]] virtual std::uint64_t version() const = 0;
};

/// The base of whatever has properties: the members of `Settings` that `Rows` lists.
template <class Settings, const auto& Rows>
class PropertyTable : public OwnProperties {
 public:
  static void install_properties(GObjectClass* object_class) {
    install_rows(object_class, kFirstId, Rows);
  }

  const char* set_property(guint id, const GValue* value) final {
    const Property<Settings>& row = Rows.at(id - kFirstId);
    const std::scoped_lock lock(mutex_);
    row.set(wanted_, value);
    ++version_;
    return after_setting(row.info.name, wanted_);
  }

  void get_property(guint id, GValue* value) const final {
    const std::scoped_lock lock(mutex_);
    Rows.at(id - kFirstId).get(wanted_, value);
  }

  [[nodiscard]] std::uint64_t version() const final {
    const std::scoped_lock lock(mutex_);
    return version_;
  }

 protected:
  /// The settings as they are now, or one of their base classes.
  template <class Part = Settings>
  [[nodiscard]] Part wanted() const {
    const std::scoped_lock lock(mutex_);
    return static_cast<const Part&>(wanted_);
  }

  /// For properties that can only be read, and say what the element has found.
  template <class Value, class Part>
  void publish(Value Part::* member, std::type_identity_t<Value> value) {
    const std::scoped_lock lock(mutex_);
    wanted_.*member = std::move(value);
  }

  /// On the setter's thread, with the settings locked. Returns as `set_property`.
  virtual const char* after_setting(std::string_view /*name*/, Settings& /*settings*/) {
    return nullptr;
  }

 private:
  mutable std::mutex mutex_;  // Guards these two.
  Settings wanted_;
  std::uint64_t version_ = 0;
};

}  // namespace cudafilters
