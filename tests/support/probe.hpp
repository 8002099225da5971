#pragma once

#include <functional>
#include <utility>

#include "tests/support/buffers.hpp"

namespace test {

inline ObjectPtr<GstPad> pad_of(GstElement* element, const char* name) {
  return ObjectPtr<GstPad>(gst_element_get_static_pad(element, name));
}

/// Calls `visit` with each buffer that passes the pad, on its thread. It may replace the buffer.
inline void on_each_buffer(GstPad* pad, std::function<void(Buffer&)> visit) {
  using Visit = decltype(visit);
  const auto probe = [](GstPad*, GstPadProbeInfo* info, gpointer function) {
    Buffer buffer(GST_PAD_PROBE_INFO_BUFFER(info));
    (*static_cast<Visit*>(function))(buffer);
    info->data = buffer.release();
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, probe, new Visit(std::move(visit)),
                    [](gpointer function) { delete static_cast<Visit*>(function); });
}

inline bool has_cuda_caps(GstElement* element, const char* pad) {
  const Owned<GstCaps> caps(gst_pad_get_current_caps(pad_of(element, pad).get()));
  return caps && gst_caps_features_contains(gst_caps_get_features(caps.get(), 0),
                                            "memory:CUDAMemory") != FALSE;
}

}  // namespace test
