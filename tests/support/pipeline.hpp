#pragma once

#include <gst/app/app.h>

#include <string>
#include <vector>

#include "tests/support/bin_under_test.hpp"

namespace test {

using Sample = Owned<GstSample>;

class Pipeline : public BinUnderTest {
 public:
  explicit Pipeline(const std::string& line)
      : BinUnderTest(
            gst_parse_launch_full(line.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, nullptr)) {}

  bool set_state(GstState state) const {
    return gst_element_set_state(bin(), state) != GST_STATE_CHANGE_FAILURE;
  }
  /// Waits for the state to be reached. False if the change fails or hangs.
  bool reach(GstState state) const {
    if (!set_state(state)) {
      return false;
    }
    const GstStateChangeReturn result = gst_element_get_state(bin(), nullptr, nullptr, kPatience);
    return result == GST_STATE_CHANGE_SUCCESS || result == GST_STATE_CHANGE_NO_PREROLL;
  }
  bool play() {
    forget_messages();
    return set_state(GST_STATE_PLAYING);
  }
  void stop() const { set_state(GST_STATE_NULL); }

  /// Plays to EOS or an error, and stops. True for EOS.
  bool run() {
    const bool ended = play() && wait_for_end();
    stop();
    return ended && errors().empty();
  }

  /// Null at EOS, or after an error.
  [[nodiscard]] Sample pull(const std::string& sink = "appsink") const {
    GstAppSink* from = GST_APP_SINK(element(sink));
    constexpr GstClockTime kSlice = 5 * GST_MSECOND;
    for (GstClockTime waited = 0; waited < kPatience; waited += kSlice) {
      const Sample sample(gst_app_sink_try_pull_sample(from, kSlice));
      if (sample || gst_app_sink_is_eos(from) != FALSE || !errors().empty()) {
        // A copy: appsink 1.22 changes its own at a flush, whoever else still has it.
        return Sample(sample ? gst_sample_copy(sample.get()) : nullptr);
      }
    }
    return nullptr;
  }

  /// Plays, and collects every frame. It does not stop.
  std::vector<Sample> collect() {
    std::vector<Sample> samples;
    for (bool playing = play(); playing;) {
      Sample sample = pull();
      playing = sample != nullptr;
      if (playing) {
        samples.push_back(std::move(sample));
      }
    }
    return samples;
  }

  /// To the appsrc, with the image's caps.
  void push(const Image& image) const {
    GstAppSrc* source = GST_APP_SRC(element("appsrc"));
    gst_app_src_set_caps(source, parse_caps(image.spec.caps()).get());
    gst_app_src_push_buffer(source, make_buffer(image).release());
  }

 private:
  static constexpr GstClockTime kPatience = 60 * GST_SECOND;
};

inline bool has_element(const char* name) {
  return ObjectPtr<GstElementFactory>(gst_element_factory_find(name)) != nullptr;
}

}  // namespace test
