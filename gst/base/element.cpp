#include "gst/base/element.hpp"

#include <array>

namespace cudafilters {
namespace {

using CommonRow = Property<BackendState>;

constexpr std::array kCommonRows{
    CommonRow::of<&BackendState::wanted>(kBackendProperty),
    CommonRow::of<&BackendState::active>(kActiveBackendProperty),
    CommonRow::of<&BackendState::device_id>(kDeviceProperty),
    CommonRow::of<&BackendState::thread_limit>(
        {.name = "n-threads",
         .nick = "Threads",
         .blurb = "Most CPU threads for pixel work and staging copies (0 = automatic)",
         .flags = kSetAnyTime}),
    CommonRow::of<&BackendState::pins_input>(
        {.name = "pin-input",
         .nick = "Pin input",
         .blurb = "Pin upstream's own recurring buffers where they lie, and so spare a copy",
         .flags = kSetAnyTime}),
    CommonRow::of<&BackendState::stats>(
        {"stats", "Statistics",
         "Counts since start: frames, bytes-uploaded, bytes-downloaded and bytes-staged"}),
};
constexpr guint kFirstCommonId = 1;
static_assert(kFirstCommonId + kCommonRows.size() == OwnProperties::kFirstId);

}  // namespace

void install_common_properties(GObjectClass* object_class) {
  install_rows(object_class, kFirstCommonId, kCommonRows);
}

void set_element_property(Backend& backend, OwnProperties* own, guint id,
                          const GValue* value) noexcept {
  backend.guard([&] {
    if (id < OwnProperties::kFirstId) {
      kCommonRows.at(id - kFirstCommonId).set(backend.state(), value);
    } else if (const char* also_changed = own->set_property(id, value)) {
      g_object_notify(G_OBJECT(backend.element()), also_changed);
    }
  });
}

void get_element_property(Backend& backend, const OwnProperties* own, guint id,
                          GValue* value) noexcept {
  backend.guard([&] {
    if (id < OwnProperties::kFirstId) {
      kCommonRows.at(id - kFirstCommonId).get(backend.state(), value);
    } else {
      own->get_property(id, value);
    }
  });
}

}  // namespace cudafilters
