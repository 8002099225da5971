// Takes frames from cudatensorsink as DLPack tensors, and reads them after the pipeline is gone.
//
//   g++ -std=c++20 tensor.cpp $(pkg-config --cflags --libs gstreamer-1.0) -o tensor
//   ./tensor [auto|cuda|cpu]
#include <dlpack/dlpack.h>
#include <gst/gst.h>

#include <cstdint>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

template <class Type>
using Object = std::unique_ptr<Type, decltype(&gst_object_unref)>;

struct RunDeleter {
  void operator()(DLManagedTensor* tensor) const { tensor->deleter(tensor); }
};
/// To hand one to libtorch, call `at::fromDLPack(tensor.release())`.
using Tensor = std::unique_ptr<DLManagedTensor, RunDeleter>;

struct StopAndUnref {
  void operator()(GstElement* pipeline) const {
    gst_element_set_state(pipeline, GST_STATE_NULL);
    gst_object_unref(pipeline);
  }
};

[[noreturn]] void fail(GError* error) {
  const std::unique_ptr<GError, decltype(&g_error_free)> owned(error, g_error_free);
  throw std::runtime_error(error->message);
}

/// Whether the bus has said EOS. Throws if it has an error.
bool has_ended(GstBus* bus) {
  GstMessage* message =
      gst_bus_pop_filtered(bus, static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR));
  if (message == nullptr) {
    return false;
  }
  GError* error = nullptr;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    gst_message_parse_error(message, &error, nullptr);
  }
  gst_message_unref(message);
  if (error != nullptr) {
    fail(error);
  }
  return true;
}

std::vector<Tensor> take_all(const std::string& line) {
  GError* error = nullptr;
  GstElement* parsed =
      gst_parse_launch_full(line.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (parsed == nullptr) {
    fail(error);
  }
  const std::unique_ptr<GstElement, StopAndUnref> pipeline(
      GST_ELEMENT(gst_object_ref_sink(parsed)));
  const Object<GstBus> bus(gst_element_get_bus(parsed), gst_object_unref);
  const Object<GstElement> sink(gst_bin_get_by_name(GST_BIN(parsed), "sink"), gst_object_unref);
  gst_element_set_state(parsed, GST_STATE_PLAYING);  // A failure shows on the bus.

  std::vector<Tensor> tensors;
  // No frame comes after an error, so never wait for one without looking at the bus.
  while (!has_ended(bus.get())) {
    constexpr GstClockTime kTimeout = 100 * GST_MSECOND;
    constexpr guint kNoFlags = 0;
    DLManagedTensor* tensor = nullptr;
    g_signal_emit_by_name(sink.get(), "try-pull-tensor", kTimeout, kNoFlags, &tensor);
    if (tensor != nullptr) {
      tensors.emplace_back(tensor);
    }
  }
  return tensors;
}

void describe(const DLTensor& tensor) {
  std::cout << tensor.shape[0] << 'x' << tensor.shape[1] << 'x' << tensor.shape[2];
  if (tensor.device.device_type == kDLCUDA) {
    // The frame is complete, so a kernel on any stream could read it now.
    std::cout << " on GPU " << tensor.device.device_id << ", at " << tensor.data << '\n';
    return;
  }
  std::cout << " in host memory, top left";
  for (int channel = 0; channel < tensor.shape[0]; ++channel) {
    std::cout << ' ' << +static_cast<const std::uint8_t*>(tensor.data)[channel * tensor.strides[0]];
  }
  std::cout << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  const std::string backend = std::string(" backend=") + (argc > 1 ? argv[1] : "auto");
  try {
    for (const Tensor& tensor :
         take_all("cudagradientsrc num-buffers=3 horizontal-speed=8" + backend +
                  " ! video/x-raw,format=RGBP,width=64,height=48"
                  " ! cudatensorsink name=sink sync=false" +
                  backend)) {
      describe(tensor->dl_tensor);
    }
  } catch (const std::runtime_error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
