// What the GObject sides of all elements share, whichever GStreamer class they derive from.
#pragma once

#include <gst/gst.h>

#include <concepts>

#include "gst/base/common_properties.hpp"
#include "gst/device/backend.hpp"

namespace cudafilters {

void install_common_properties(GObjectClass* object_class);

// For a common property or an element's own. `own` is null if it has none.
void set_element_property(Backend& backend, OwnProperties* own, guint id,
                          const GValue* value) noexcept;
void get_element_property(Backend& backend, const OwnProperties* own, guint id,
                          GValue* value) noexcept;

/// An element's state is its own properties, has them, or has none.
template <class State>
OwnProperties* own_properties_of(State& state) {
  if constexpr (std::derived_from<State, OwnProperties>) {
    return &state;
  } else if constexpr (requires { state.properties(); }) {
    return state.properties();
  } else {
    return nullptr;
  }
}

/// Serves the common properties and the element's own from its C++ side, `StateOf(element)`.
template <auto StateOf>
void serve_properties(GObjectClass* object_class) {
  object_class->set_property = [](GObject* object, guint id, const GValue* value, GParamSpec*) {
    set_element_property(StateOf(object).backend(), own_properties_of(StateOf(object)), id, value);
  };
  object_class->get_property = [](GObject* object, guint id, GValue* value, GParamSpec*) {
    get_element_property(StateOf(object).backend(), own_properties_of(StateOf(object)), id, value);
  };
}

}  // namespace cudafilters
