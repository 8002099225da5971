// Returns from main while a pipeline plays, as careless programs do. The status must still be 0.
//   cudafilters-exit LAUNCH_LINE MILLISECONDS [FUNCTION]
// With a FUNCTION, the time counts from setting that on the element called `kernel`.
// Of a sink called `tensors`, one tensor is kept for a static destructor to delete.
#include <dlpack/dlpack.h>
#include <gst/gst.h>

#include <chrono>
#include <memory>
#include <string>
#include <thread>

namespace {

// Made before CUDA starts, and so destroyed after it has ended.
std::unique_ptr<DLManagedTensor, void (*)(DLManagedTensor*)> late_tensor(
    nullptr, [](DLManagedTensor* tensor) { tensor->deleter(tensor); });

}  // namespace

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  GstElement* pipeline =
      argc > 2 ? gst_parse_launch_full(argv[1], nullptr, GST_PARSE_FLAG_FATAL_ERRORS, nullptr)
               : nullptr;
  if (pipeline == nullptr ||
      gst_element_set_state(pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) {
    return 1;
  }
  if (argc > 3) {
    if (gst_element_get_state(pipeline, nullptr, nullptr, GST_CLOCK_TIME_NONE) ==
        GST_STATE_CHANGE_FAILURE) {
      return 1;
    }
    gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "kernel::source", argv[3], nullptr);
  }
  if (GstElement* sink = gst_bin_get_by_name(GST_BIN(pipeline), "tensors")) {
    DLManagedTensor* tensor = nullptr;
    g_signal_emit_by_name(sink, "try-pull-tensor", 30 * GST_SECOND, 0U, &tensor);
    late_tensor.reset(tensor);
    if (!late_tensor) {
      return 1;
    }
    if (std::stoi(argv[2]) % 2 == 1) {
      gst_element_set_state(pipeline, GST_STATE_NULL);  // Then the deleter is what frees it.
    }
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(argv[2])));
  // A pipeline that has failed is no test of an exit.
  return gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_MESSAGE_ERROR) == nullptr ? 0 : 1;
}
