#include "tests/support/harness.hpp"

#include <stdexcept>
#include <utility>

namespace test {

Harness::Harness(const std::string& chain, const std::string& output, GstContext* context)
    : BinUnderTest(parse_bin(chain)) {
  if (context != nullptr) {
    gst_element_set_context(bin(), context);
  }
  // Ahead of the harness, which would abort if this failed.
  if (gst_element_set_state(bin(), GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) {
    throw std::runtime_error(error_text());
  }
  harness_ = gst_harness_new_with_element(bin(), "sink", "src");
  if (!output.empty()) {
    gst_harness_set_sink_caps_str(harness_, output.c_str());
  }
}

Harness::~Harness() {
  gst_harness_teardown(harness_);
}

void Harness::set_input(const std::string& caps) const {
  gst_harness_set_src_caps_str(harness_, caps.c_str());
}

ObjectPtr<GstBufferPool> Harness::proposed_pool(guint max_buffers) const {
  const Owned<GstCaps> caps(gst_pad_get_current_caps(harness_->srcpad));
  const Owned<GstQuery> query(gst_query_new_allocation(caps.get(), TRUE));
  if (gst_pad_peer_query(harness_->srcpad, query.get()) == FALSE ||
      gst_query_get_n_allocation_pools(query.get()) == 0) {
    return nullptr;
  }
  GstBufferPool* raw = nullptr;
  guint size = 0;
  gst_query_parse_nth_allocation_pool(query.get(), 0, &raw, &size, nullptr, nullptr);
  ObjectPtr<GstBufferPool> pool(raw);
  GstStructure* config = gst_buffer_pool_get_config(raw);
  gst_buffer_pool_config_set_params(config, caps.get(), size, 0, max_buffers);
  if (gst_buffer_pool_set_config(raw, config) == FALSE ||
      gst_buffer_pool_set_active(raw, TRUE) == FALSE) {
    throw std::runtime_error("the proposed pool does not start");
  }
  return pool;
}

GstFlowReturn Harness::push(Buffer buffer) const {
  return gst_harness_push(harness_, buffer.release());
}

Buffer Harness::pull() const {
  Buffer buffer(gst_harness_pull(harness_));
  if (!buffer) {
    throw std::runtime_error("no frame came. " + error_text());
  }
  return buffer;
}

Buffer Harness::pass(Buffer buffer) const {
  if (const GstFlowReturn result = push(std::move(buffer)); result != GST_FLOW_OK) {
    throw std::runtime_error(std::string(gst_flow_get_name(result)) + ". " + error_text());
  }
  return pull();
}

Image Harness::pass(const Image& image) const {
  const Owned<GstCaps> current(gst_pad_get_current_caps(harness_->srcpad));
  if (!current || gst_caps_is_equal(current.get(), parse_caps(image.spec.caps()).get()) == FALSE) {
    set_input(image.spec);
  }
  return read(pass(make_buffer(image)));
}

Owned<GstCaps> Harness::output_caps() const {
  return Owned<GstCaps>(gst_pad_get_current_caps(harness_->sinkpad));
}

std::string Harness::output_field(const char* field) const {
  return field_of(output_caps().get(), field);
}

Image Harness::read(const Buffer& buffer) const {
  return read_buffer(buffer.get(), spec_of(output_caps().get()));
}

void Harness::stop() const {
  gst_element_set_state(bin(), GST_STATE_NULL);
}

Buffer acquire(GstBufferPool* pool) {
  GstBuffer* buffer = nullptr;
  if (pool == nullptr || gst_buffer_pool_acquire_buffer(pool, &buffer, nullptr) != GST_FLOW_OK) {
    throw std::runtime_error("no buffer from the pool");
  }
  return Buffer(buffer);
}

}  // namespace test
