#include "gst/elements/tensor/drop_counter.hpp"

#include <utility>

#include "gst/common/handles.hpp"

namespace cudafilters {
namespace {

struct Rendering {
  GstBuffer* frame;
  int references;  ///< Before it is queued.
  std::uint64_t dropped = 0;
};

thread_local Rendering* rendering = nullptr;

// Once the new frame is queued, what is freed is the doing of a `new-sample` handler.
void on_freed(gpointer /*data*/, GstMiniObject* /*frame*/) {
  if (rendering != nullptr &&
      GST_MINI_OBJECT_REFCOUNT_VALUE(rendering->frame) == rendering->references) {
    ++rendering->dropped;
  }
}

}  // namespace

GstFlowReturn DropCounter::render(GstBaseSink* sink, GstBuffer* frame, Take appsinks) {
  gst_mini_object_weak_ref(GST_MINI_OBJECT(frame), on_freed, nullptr);
  Rendering own{frame, GST_MINI_OBJECT_REFCOUNT_VALUE(frame)};
  Rendering* const outer = std::exchange(rendering, &own);
  const GstFlowReturn result = appsinks(sink, frame);
  rendering = outer;
  count_ += own.dropped;
  return result;
}

// With a copy, or the first frame would outlive its place in the queue.
GstFlowReturn DropCounter::preroll(GstBaseSink* sink, GstBuffer* frame, Take appsinks) {
  return appsinks(sink, Owned<GstBuffer>(gst_buffer_copy(frame)).get());
}

}  // namespace cudafilters
