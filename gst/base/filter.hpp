// What makes one filter element differ from another.
#pragma once

#include <memory>
#include <type_traits>

#include "gst/base/frame_rules.hpp"
#include "gst/base/property_table.hpp"
#include "gst/base/stream_rules.hpp"
#include "gst/caps/caps_rules.hpp"

namespace cudafilters {

/// Only `operation` has no default, and any call may throw. A filter with properties derives from
/// a PropertyTable too, as TunedFilter does.
class Filter : public CapsRules, public StreamRules, public FrameRules {
 public:
  /// For whatever else the element's class needs.
  static void init_class(GObjectClass* /*object_class*/) {}
};

/// What `gst-inspect-1.0` shows of a filter.
struct FilterClass {
  const char* type_name = nullptr;
  const char* long_name = nullptr;
  const char* classification = nullptr;
  const char* description = nullptr;
  bool (*takes)(const Format& format) = is_common;
  Owned<GstCaps> (*input_caps)() = nullptr;  ///< If the input is not in those formats too.
  bool takes_overlays = false;  ///< Whether upstream is to attach its overlays, and not blend them.
};

struct FilterType {
  FilterClass description;
  std::unique_ptr<Filter> (*create)() = nullptr;
  void (*init_class)(GObjectClass* object_class) = nullptr;
};
/// `type` is static.
GType register_filter_type(const FilterType& type);

/// Registers the element's type, as a subclass of the shared base.
template <class Kind>
GType register_filter(const FilterClass& description) {
  static const FilterType type{description,
                               []() -> std::unique_ptr<Filter> { return std::make_unique<Kind>(); },
                               [](GObjectClass* object_class) {
                                 if constexpr (std::is_base_of_v<OwnProperties, Kind>) {
                                   Kind::install_properties(object_class);
                                 }
                                 Kind::init_class(object_class);
                               }};
  return register_filter_type(type);
}

/// For the interfaces of an element of such a type.
Filter& filter_of(gpointer element);

}  // namespace cudafilters
