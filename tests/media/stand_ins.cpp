#include "tests/media/stand_ins.hpp"

#include <utility>

namespace test {
namespace {

using cudafilters::ObjectPtr;

const StandIn* current = nullptr;

}  // namespace

void StandIn::build(GTypeInstance* instance, gpointer /*klass*/) {
  GstElement* inside = gst_parse_bin_from_description(current->description_.c_str(), TRUE, nullptr);
  gst_bin_add(GST_BIN(instance), inside);
  for (const char* name : {"sink", "src"}) {
    const ObjectPtr<GstPad> pad(gst_element_get_static_pad(inside, name));
    gst_element_add_pad(GST_ELEMENT(instance), gst_ghost_pad_new(name, pad.get()));
  }
  if (current->prepare_) {
    current->prepare_(GST_ELEMENT(instance));
  }
}

StandIn::StandIn(const char* name, std::string description, Prepare prepare)
    : name_(name),
      description_(std::move(description)),
      prepare_(std::move(prepare)),
      real_(gst_registry_lookup_feature(gst_registry_get(), name)) {
  static int count = 0;  // A class remembers its first factory, so each has its own.
  const GType type = g_type_register_static_simple(
      GST_TYPE_BIN, ("StandIn" + std::to_string(++count)).c_str(), sizeof(GstBinClass),
      [](gpointer klass, gpointer /*data*/) {
        gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Stand-in",
                                              "Codec/Video/Hardware", "For tests", "None");
      },
      sizeof(GstBin), build, GTypeFlags{});
  current = this;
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
  current = nullptr;
}

}  // namespace test
