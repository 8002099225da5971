#pragma once

#include <gst/gst.h>

#include "gst/common/handles.hpp"

namespace cudafilters {

/// The outermost bin around an element, or the element itself if it is in none.
inline ObjectPtr<GstObject> pipeline_of(GstElement* element) {
  ObjectPtr<GstObject> top = add_reference(GST_OBJECT(element));
  while (GstObject* parent = gst_object_get_parent(top.get())) {
    top.reset(parent);
  }
  return top;
}

/// Remembers which pipeline an element ran in, even after it is taken out. It keeps neither alive.
class PipelineWatch {
 public:
  PipelineWatch() { g_weak_ref_init(&pipeline_, nullptr); }
  PipelineWatch(const PipelineWatch&) = delete;
  PipelineWatch& operator=(const PipelineWatch&) = delete;
  ~PipelineWatch() { g_weak_ref_clear(&pipeline_); }

  /// Says whether that is the pipeline that it was watching already.
  bool watch_that_of(GstElement* element) {
    const ObjectPtr<GstObject> top = pipeline_of(element);
    const bool same = pipeline() == top;
    g_weak_ref_set(&pipeline_, top.get());
    return same;
  }

  [[nodiscard]] bool has_stopped() {
    const ObjectPtr<GstObject> top = pipeline();
    if (!GST_IS_ELEMENT(top.get())) {
      return true;
    }
    GST_OBJECT_LOCK(top.get());
    const bool stopped =
        GST_STATE(top.get()) <= GST_STATE_READY && GST_STATE_TARGET(top.get()) <= GST_STATE_READY;
    GST_OBJECT_UNLOCK(top.get());
    return stopped;
  }

 private:
  ObjectPtr<GstObject> pipeline() {
    return ObjectPtr<GstObject>(static_cast<GstObject*>(g_weak_ref_get(&pipeline_)));
  }

  GWeakRef pipeline_{};
};

}  // namespace cudafilters
