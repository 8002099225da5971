// Pushes frames through cudaflip, changes its direction while it plays, and handles bus errors.
//
//   g++ -std=c++20 embed.cpp $(pkg-config --cflags --libs gstreamer-app-1.0) -o embed
//   ./embed [auto|cuda|cpu]
#include <gst/app/app.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <iostream>
#include <memory>
#include <string>

namespace {

template <class Type>
using Object = std::unique_ptr<Type, decltype(&gst_object_unref)>;
using Frame = std::array<std::uint8_t, 8>;

/// Prints the first error on the bus, if there is one.
bool report_error(GstElement* pipeline) {
  const Object<GstBus> bus(gst_element_get_bus(pipeline), gst_object_unref);
  GstMessage* message = gst_bus_pop_filtered(bus.get(), GST_MESSAGE_ERROR);
  if (message == nullptr) {
    return false;
  }
  GError* error = nullptr;
  gst_message_parse_error(message, &error, nullptr);
  std::cerr << GST_MESSAGE_SRC_NAME(message) << ": " << error->message << '\n';
  g_error_free(error);
  gst_message_unref(message);
  return true;
}

/// A pool's buffers come back, so the GPU can read them where they lie.
Object<GstBufferPool> make_pool() {
  Object<GstBufferPool> pool(gst_buffer_pool_new(), gst_object_unref);
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, nullptr, sizeof(Frame), 0, 0);
  gst_buffer_pool_set_config(pool.get(), config);
  gst_buffer_pool_set_active(pool.get(), TRUE);
  return pool;
}

bool push(GstElement* source, GstBufferPool* pool, const Frame& frame) {
  GstBuffer* buffer = nullptr;
  if (gst_buffer_pool_acquire_buffer(pool, &buffer, nullptr) != GST_FLOW_OK) {
    return false;
  }
  gst_buffer_fill(buffer, 0, frame.data(), frame.size());
  return gst_app_src_push_buffer(GST_APP_SRC(source), buffer) == GST_FLOW_OK;
}

/// Fails for a frame whose GPU work failed, on which gst_buffer_extract would crash.
bool read(GstBuffer* buffer, Frame& frame) {
  GstMapInfo map;
  if (gst_buffer_map(buffer, &map, GST_MAP_READ) == FALSE) {
    return false;
  }
  std::copy_n(map.data, frame.size(), frame.begin());
  gst_buffer_unmap(buffer, &map);
  return true;
}

bool stream(GstElement* pipeline) {
  const auto child = [&](const char* name) {
    return Object<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline), name), gst_object_unref);
  };
  const Object<GstElement> source = child("source");
  const Object<GstElement> flip = child("flip");
  const Object<GstElement> sink = child("sink");
  const Object<GstBufferPool> pool = make_pool();

  for (const char* direction : {"vert", "horiz", "180"}) {
    gst_util_set_object_arg(G_OBJECT(flip.get()), "video-direction", direction);
    Frame frame{1, 2, 3, 4, 5, 6, 7, 8};
    if (!push(source.get(), pool.get(), frame)) {
      return false;
    }

    // No frame comes after an error, so never wait for one without looking at the bus.
    GstSample* sample = nullptr;
    while (sample == nullptr) {
      if (report_error(pipeline)) {
        return false;
      }
      sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink.get()), 100 * GST_MSECOND);
    }
    const bool whole = read(gst_sample_get_buffer(sample), frame);
    gst_sample_unref(sample);
    if (!whole) {
      return false;
    }

    std::cout << direction << ':';
    for (const int value : frame) {
      std::cout << ' ' << value;
    }
    std::cout << '\n';
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  const std::string line =
      "appsrc name=source caps=video/x-raw,format=GRAY8,width=4,height=2,framerate=30/1 ! "
      "cudaflip name=flip backend=" +
      std::string(argc > 1 ? argv[1] : "auto") + " ! appsink name=sink sync=false";
  GError* error = nullptr;
  GstElement* parsed =
      gst_parse_launch_full(line.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (parsed == nullptr) {
    std::cerr << error->message << '\n';
    g_error_free(error);
    return 1;
  }
  const Object<GstElement> pipeline(GST_ELEMENT(gst_object_ref_sink(parsed)), gst_object_unref);
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);  // A failure shows on the bus.
  const bool done = stream(pipeline.get());
  gst_element_set_state(pipeline.get(), GST_STATE_READY);  // Posts any failure of the GPU's.
  const bool failed = report_error(pipeline.get());
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  return done && !failed ? 0 : 1;
}
