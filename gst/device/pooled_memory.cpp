#include "gst/device/pooled_memory.hpp"

namespace cudafilters {
namespace {

/// GStreamer tags a buffer whose memory is no longer what its pool put there.
bool is_as_its_pool_made_it(const GstBuffer* buffer) {
  return buffer->pool != nullptr && !GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_TAG_MEMORY);
}

bool has_pooled_owner(GstBuffer* buffer, const GstMemory* memory) {
  if (is_as_its_pool_made_it(buffer) && (holds(buffer, memory) || holds(buffer, memory->parent))) {
    return true;
  }
  // A shallow copy names the pooled buffer that it was made from.
  gpointer state = nullptr;
  while (GstMeta* meta =
             gst_buffer_iterate_meta_filtered(buffer, &state, GST_PARENT_BUFFER_META_API_TYPE)) {
    if (has_pooled_owner(reinterpret_cast<GstParentBufferMeta*>(meta)->buffer, memory)) {
      return true;
    }
  }
  return false;
}

/// Before GStreamer 1.24 a shallow copy names nothing, and vp9dec sends only such copies. All that
/// shows is that another buffer has the memory too. That will do for pages that GStreamer itself
/// allocated, which last as long as their memory. Wrapped pages are those with no alignment.
bool is_lent_allocation(const GstMemory* memory) {
  constexpr bool kCopiesNameTheirPool = GST_CHECK_VERSION(1, 24, 0);
  return !kCopiesNameTheirPool && memory->parent == nullptr && memory->align != 0 &&
         GST_MINI_OBJECT_REFCOUNT_VALUE(memory) > 1;
}

}  // namespace

bool is_pooled(GstBuffer* buffer, const GstMemory* memory) {
  return has_pooled_owner(buffer, memory) || is_lent_allocation(memory);
}

bool holds(GstBuffer* buffer, const GstMemory* memory) {
  for (guint index = 0; index < gst_buffer_n_memory(buffer); ++index) {
    if (gst_buffer_peek_memory(buffer, index) == memory) {
      return true;
    }
  }
  return false;
}

}  // namespace cudafilters
