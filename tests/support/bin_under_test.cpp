#include "tests/support/bin_under_test.hpp"

#include <chrono>
#include <stdexcept>

namespace test {
namespace {

constexpr std::chrono::minutes kPatience{1};

std::string factory_name(GstElement* element) {
  GstElementFactory* factory = gst_element_get_factory(element);
  return factory != nullptr ? GST_OBJECT_NAME(factory) : "";
}

Stats stats_of(GstElement* element) {
  GstStructure* raw = nullptr;
  g_object_get(element, "stats", &raw, nullptr);
  const Owned<GstStructure> structure(raw);
  Stats stats;
  if (gst_structure_get(raw, "frames", G_TYPE_UINT64, &stats.frames, "bytes-uploaded",
                        G_TYPE_UINT64, &stats.uploaded, "bytes-downloaded", G_TYPE_UINT64,
                        &stats.downloaded, "bytes-staged", G_TYPE_UINT64, &stats.staged,
                        nullptr) == FALSE) {
    throw std::runtime_error("stats lacks a field");
  }
  return stats;
}

}  // namespace

GstElement* parse_bin(const std::string& chain) {
  // Without the flag, an unknown element or property is passed over.
  return gst_parse_bin_from_description_full(chain.c_str(), TRUE, nullptr,
                                             GST_PARSE_FLAG_FATAL_ERRORS, nullptr);
}

BinUnderTest::BinUnderTest(GstElement* bin) {
  if (bin == nullptr) {
    throw std::runtime_error("the launch line does not parse or link");
  }
  bin_.reset(GST_ELEMENT(gst_object_ref_sink(bin)));
  bus_.reset(GST_IS_PIPELINE(bin) ? gst_element_get_bus(bin) : gst_bus_new());
  gst_element_set_bus(bin, bus_.get());
  gst_bus_set_sync_handler(bus_.get(), on_message, this, nullptr);
}

BinUnderTest::~BinUnderTest() {
  gst_element_set_state(bin(), GST_STATE_NULL);
  gst_bus_set_sync_handler(bus_.get(), nullptr, nullptr, nullptr);
}

GstBusSyncReply BinUnderTest::on_message(GstBus* /*bus*/, GstMessage* message, gpointer self) {
  auto& log = *static_cast<BinUnderTest*>(self);
  const GstMessageType type = GST_MESSAGE_TYPE(message);
  const std::scoped_lock lock(log.mutex_);
  if (type == GST_MESSAGE_ERROR || type == GST_MESSAGE_WARNING) {
    const bool is_error = type == GST_MESSAGE_ERROR;
    GError* error = nullptr;
    gchar* debug = nullptr;
    (is_error ? gst_message_parse_error : gst_message_parse_warning)(message, &error, &debug);
    (is_error ? log.errors_ : log.warnings_)
        .push_back({factory_name(GST_ELEMENT(GST_MESSAGE_SRC(message))), error->message,
                    debug != nullptr ? Owned<gchar>(debug).get() : ""});
    g_error_free(error);
  } else if (type == GST_MESSAGE_ELEMENT) {
    log.notices_.emplace_back(gst_structure_copy(gst_message_get_structure(message)),
                              gst_structure_free);
  }
  log.ended_ = log.ended_ || type == GST_MESSAGE_ERROR || type == GST_MESSAGE_EOS;
  log.changed_.notify_all();
  gst_message_unref(message);
  return GST_BUS_DROP;
}

std::vector<GstElement*> BinUnderTest::elements() const {
  std::vector<GstElement*> found;
  GST_OBJECT_LOCK(bin());
  for (const GList* child = GST_BIN_CHILDREN(bin()); child != nullptr; child = child->next) {
    found.insert(found.begin(), GST_ELEMENT(child->data));
  }
  GST_OBJECT_UNLOCK(bin());
  return found;
}

GstElement* BinUnderTest::element(const std::string& name) const {
  for (GstElement* each : elements()) {
    if (name == GST_OBJECT_NAME(each) || name == factory_name(each)) {
      return each;
    }
  }
  throw std::runtime_error("no element " + name);
}

void BinUnderTest::set(const std::string& element_name, const char* property,
                       const std::string& value) const {
  GObject* object = G_OBJECT(element(element_name));
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(object), property) == nullptr) {
    throw std::runtime_error(element_name + " has no property " + property);
  }
  gst_util_set_object_arg(object, property, value.c_str());
}

Stats BinUnderTest::stats(const std::string& element_name) const {
  return stats_of(element(element_name));
}

Stats BinUnderTest::total_stats() const {
  Stats total;
  for (GstElement* each : elements()) {
    if (g_object_class_find_property(G_OBJECT_GET_CLASS(each), "active-backend") != nullptr) {
      const Stats one = stats_of(each);
      total = {total.frames + one.frames, total.uploaded + one.uploaded,
               total.downloaded + one.downloaded, total.staged + one.staged};
    }
  }
  return total;
}

std::vector<Message> BinUnderTest::errors() const {
  const std::scoped_lock lock(mutex_);
  return errors_;
}

std::vector<Message> BinUnderTest::warnings() const {
  const std::scoped_lock lock(mutex_);
  return warnings_;
}

std::vector<std::shared_ptr<const GstStructure>> BinUnderTest::notices() const {
  const std::scoped_lock lock(mutex_);
  return notices_;
}

std::string BinUnderTest::error_text() const {
  std::string text;
  for (const Message& error : errors()) {
    text += error.element + ": " + error.text + "\n";
  }
  return text;
}

bool BinUnderTest::wait_for_warning() const {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, kPatience, [this] { return !warnings_.empty(); });
}

bool BinUnderTest::wait_for_end() const {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, kPatience, [this] { return ended_; });
}

void BinUnderTest::forget_messages() {
  const std::scoped_lock lock(mutex_);
  errors_.clear();
  warnings_.clear();
  notices_.clear();
  ended_ = false;
}

}  // namespace test
