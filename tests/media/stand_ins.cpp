#include "tests/media/stand_ins.hpp"

#include <utility>

namespace test {
namespace {

using cudafilters::ObjectPtr;

/// Null if there is none. Were its plugin loaded later, that would push the stand-in out.
GstPluginFeature* loaded_feature(const char* name) {
  const ObjectPtr<GstPluginFeature> listed(gst_registry_lookup_feature(gst_registry_get(), name));
  return listed ? gst_plugin_feature_load(listed.get()) : nullptr;
}

struct StandInClass {
  GstBinClass parent;
  const StandIn* owner;
};

}  // namespace

void StandIn::describe(gpointer klass, gpointer self) {
  const auto* owner = static_cast<const StandIn*>(self);
  static_cast<StandInClass*>(klass)->owner = owner;
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Stand-in",
                                        "Codec/Video/Hardware", "For tests", "None");
  G_OBJECT_CLASS(klass)->set_property = [](GObject*, guint, const GValue*, GParamSpec*) {};
  G_OBJECT_CLASS(klass)->get_property = [](GObject*, guint, GValue*, GParamSpec*) {};
  for (guint id = 1; const char* property : owner->ignored_) {
    g_object_class_install_property(
        G_OBJECT_CLASS(klass), id++,
        g_param_spec_override(property, owner->real_property(property)));
  }
}

GParamSpec* StandIn::real_property(const char* name) const {
  const GType type = gst_element_factory_get_element_type(GST_ELEMENT_FACTORY(real_.get()));
  return g_object_class_find_property(G_OBJECT_CLASS(g_type_class_ref(type)), name);
}

void StandIn::build(GTypeInstance* instance, gpointer klass) {
  const StandIn& owner = *static_cast<StandInClass*>(klass)->owner;
  GstElement* inside = gst_parse_bin_from_description(owner.description_.c_str(), TRUE, nullptr);
  gst_bin_add(GST_BIN(instance), inside);
  for (const char* name : {"sink", "src"}) {
    if (const ObjectPtr<GstPad> pad{gst_element_get_static_pad(inside, name)}) {
      gst_element_add_pad(GST_ELEMENT(instance), gst_ghost_pad_new(name, pad.get()));
    }
  }
  if (owner.prepare_) {
    owner.prepare_(GST_ELEMENT(instance));
  }
}

StandIn::StandIn(const char* name, std::string description, Prepare prepare,
                 std::vector<const char*> ignored)
    : name_(name),
      description_(std::move(description)),
      prepare_(std::move(prepare)),
      ignored_(std::move(ignored)),
      real_(loaded_feature(name)) {
  static int count = 0;  // A class remembers its first factory, so each has its own.
  const GTypeInfo info{.class_size = sizeof(StandInClass),
                       .class_init = describe,
                       .class_data = this,
                       .instance_size = sizeof(GstBin),
                       .instance_init = build};
  const GType type = g_type_register_static(
      GST_TYPE_BIN, ("StandIn" + std::to_string(++count)).c_str(), &info, GTypeFlags{});
  if (real_) {
    gst_registry_remove_feature(gst_registry_get(), real_.get());
  }
  gst_element_register(nullptr, name, GST_RANK_PRIMARY, type);
}

StandIn::~StandIn() {
  const ObjectPtr<GstPluginFeature> own(gst_registry_lookup_feature(gst_registry_get(), name_));
  gst_registry_remove_feature(gst_registry_get(), own.get());
  if (real_) {
    gst_registry_add_feature(gst_registry_get(), real_.get());
  }
}

}  // namespace test
